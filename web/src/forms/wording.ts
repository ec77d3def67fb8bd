/** Problems in the words of a node's form, for the places that show them away from it. */
import type { Problem } from "../api/client";
import { useDesigner } from "../store";
import { capitalised } from "../words";
import { withLabels } from "./groups";
import { useVocabularyIfLoaded } from "./host";
import type { Setting } from "./model";

/** Gives `steps.1.values` as "Step 1 › Values", and a message that names settings by label. */
export function useWording() {
  const forms = useVocabularyIfLoaded()?.forms;
  return ({ node, setting, message }: Problem) => {
    const form = forms?.[useDesigner.getState().cards[node ?? ""]?.type ?? ""];
    const path = setting?.split(".") ?? [];
    const { words, fields } = form ? walk(form, path) : { words: path, fields: [] };
    return {
      place: form ? words.join(" › ") : (setting ?? ""),
      message: capitalised(withLabels(message, fields)),
    };
  };
}

export const lacksValue = ({ message }: Problem) => /^variable ".*" has no value/.test(message);

/** The words for each part of the path, and the settings along it, innermost first. */
function walk(group: Setting, [key, ...rest]: string[]): { words: string[]; fields: Setting[] } {
  const field = group.fields.find((other) => other.key === key);
  if (!field) return { words: key ? [[key, ...rest].join(".")] : [], fields: group.fields };
  const isInList = field.item && field.widget !== "map" && /^\d+$/.test(rest[0] ?? "");
  const inner = isInList ? walk(field.item as Setting, rest.slice(1)) : walk(field, rest);
  const own = isInList ? capitalised(`${field.noun} ${rest[0]}`) : field.label;
  return { words: [own, ...inner.words], fields: [...inner.fields, ...group.fields] };
}
