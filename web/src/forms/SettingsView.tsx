import type { ReactNode } from "react";
import { useDesigner } from "../store";
import { plural } from "../words";
import type { Condition } from "./ConditionBuilder";
import { applies } from "./groups";
import { useVocabulary } from "./host";
import type { Setting, Vocabulary } from "./model";
import { fits } from "./VariantsInput";
import { asList, asMapping, asText, isBlank, type Settings, type Value } from "./values";
import "./tables.css";

const MOST_SHOWN = 100;

/** A node's settings in plain words, to read only. */
export function SettingsView({ node }: { node: string }) {
  const values = (useDesigner((state) => state.data.nodes[node]) ?? {}) as Settings;
  const vocabulary = useVocabulary();
  const form = vocabulary?.forms[asText(values.type)];
  if (!vocabulary || !form) return null;
  const fields = form.fields.filter(
    ({ key, is_common }) => !is_common || (key in values && !["type", "label"].includes(key)),
  );
  return <div className="settings-view">{group({ ...form, fields }, values, vocabulary)}</div>;
}

/** Those that are set, and the choices that hold by default. */
function said(setting: Setting, values: Settings): [Setting, Value][] {
  return setting.fields.flatMap((field): [Setting, Value][] => {
    const isTelling =
      field.widget === "choice" && !field.is_folded && applies(field, setting, values);
    const value = values[field.key] ?? (isTelling ? (field.default as Value) : null);
    return isBlank(value) ? [] : [[field, value]];
  });
}

function group(setting: Setting, values: Settings, vocabulary: Vocabulary): ReactNode {
  return (
    <dl>
      {said(setting, values).map(([field, value]) => (
        <div key={field.key}>
          <dt>{field.label}</dt>
          <dd>{worded(field, value, vocabulary)}</dd>
        </div>
      ))}
    </dl>
  );
}

function lines<Item>(items: Item[], line: (item: Item) => ReactNode): ReactNode {
  return (
    <ol data-single={items.length === 1 || undefined}>
      {items.slice(0, MOST_SHOWN).map((item, index) => (
        <li key={String(index)}>{line(item)}</li>
      ))}
      {items.length > MOST_SHOWN && (
        <li>and {(items.length - MOST_SHOWN).toLocaleString("en-US")} more</li>
      )}
    </ol>
  );
}

function condition(
  { column, operator, value, variable, ignore_case }: Condition,
  vocabulary: Vocabulary,
) {
  const words = vocabulary.tests_by_kind.other?.concat(
    vocabulary.tests_by_kind.integer ?? [],
    vocabulary.tests_by_kind.text ?? [],
  );
  return (
    <>
      {column}{" "}
      <span className="form-quiet">{words?.find((test) => test.value === operator)?.label}</span>{" "}
      {variable ? <code>${variable}</code> : [value].flat().join(", ")}
      {String(ignore_case) === "true" && <span className="form-quiet"> in any letter case</span>}
    </>
  );
}

function worded(setting: Setting, value: Value | undefined, vocabulary: Vocabulary): ReactNode {
  const item = setting.item ?? setting;
  const inner = (held: Value | undefined) => worded(item, held, vocabulary);
  switch (setting.widget) {
    case "conditions":
      return lines(asList(value), (held) => condition(asMapping(held) as Condition, vocabulary));
    case "table":
      return plural(asList(value).length, "row");
    case "list":
      return lines(asList(value), inner);
    case "map":
      return lines(Object.entries(asMapping(value)), ([name, held]) => (
        <>
          {name} <span className="form-quiet">{item.widget === "expression" ? "=" : "→"}</span>{" "}
          {inner(held)}
        </>
      ));
    case "variants": {
      const variant = setting.variants.find((other) => fits(other, setting.tag, value));
      return variant && worded(variant, value, vocabulary);
    }
    case "group":
      if (!setting.fields.some((field) => field.is_in_list))
        return group(setting, asMapping(value), vocabulary);
      return said(setting, asMapping(value)).map(([field, held], index) => (
        <span key={field.key}>
          {index > 0 && <span className="form-quiet"> {setting.between ?? "·"} </span>}
          {!setting.is_one_line && !["choice", "column"].includes(field.widget) && (
            <span className="form-quiet">{field.label}: </span>
          )}
          {worded(field, held, vocabulary)}
        </span>
      ));
    case "switch":
      return asText(value).toLowerCase() === "true" ? "Yes" : "No";
    case "expression":
    case "code":
      return <code>{asText(value)}</code>;
    default: {
      const labelOf = (held: Value | undefined) =>
        item.choices.find((choice) => choice.value === held)?.label ?? asText(held);
      return Array.isArray(value) ? value.map(labelOf).join(", ") : labelOf(value);
    }
  }
}
