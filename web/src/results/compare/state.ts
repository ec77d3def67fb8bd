/** What the open flow is being compared with. */

import { create } from "zustand";
import { answer, api, type Schemas } from "../../api/client";
import { inFlow, useDesigner, type Value } from "../../store";
import { may } from "../../team/session";
import { askAboutPending } from "../edits/pending";

/** A choice of values or of a version, as `kind:name`. */
export type Choice =
  `${"current" | "defaults" | "scenario" | "opened" | "file" | "published"}:${string}`;

interface Comparing {
  isOn: boolean;
  old?: Choice;
  new: Choice;
  /** By `node` or `node.port`. */
  keys: Map<string, string[]>;
  /** The server's key for the flow as it was when opened, and its `logic` then. */
  opened?: { key: string; logic: string };
}

const OFF: Comparing = { isOn: false, new: "current:", keys: new Map() };
export const useComparing = create<Comparing>(() => OFF);

useDesigner.subscribe(({ path, revision, logic }, before) => {
  if (path !== before.path) useComparing.setState(OFF, true);
  if (!revision || (before.revision && path === before.path) || !may("runner")) return;
  answer(api.POST("/api/compare/snapshots", inFlow())).then(
    (key) =>
      path === useDesigner.getState().path && useComparing.setState({ opened: { key, logic } }),
    () => {}, // then it is not offered
  );
});

/** Starts with what most likely differs: the values being tried, or else the edits. */
export async function startComparing() {
  if (!(await askAboutPending())) return;
  const { values, logic, data } = useDesigner.getState();
  const { old, opened } = useComparing.getState();
  const [scenario] = Object.keys(data.scenarios);
  let likely: Choice = opened ? "opened:" : "defaults:";
  if (Object.keys(values).length) likely = "defaults:";
  else if (logic === opened?.logic && scenario !== undefined) likely = `scenario:${scenario}`;
  useComparing.setState({ isOn: true, old: old ?? likely });
  useDesigner.setState({ areResultsOpen: true });
}

export const stopComparing = () => useComparing.setState({ isOn: false });

function parts(choice: Choice): [kind: string, name: string] {
  const colon = choice.indexOf(":");
  return [choice.slice(0, colon), choice.slice(colon + 1)];
}

/** The two sides as the server takes them, and all else that can change their rows. */
export function useSides() {
  const { old = "defaults:", new: chosen, opened } = useComparing();
  const tried = useDesigner((state) => state.values);
  const { scenarios, variables: declared } = useDesigner((state) => state.data);
  const version = useDesigner(({ path, logic, epoch }) => `${path} ${logic} ${epoch}`);

  function valuesOf(choice: Choice, otherwise: Record<string, Value>) {
    const [kind, name] = parts(choice);
    if (kind !== "scenario") return kind === "defaults" ? {} : otherwise;
    const values = Object.entries(scenarios[name] ?? {});
    return Object.fromEntries(values.filter(([key]) => Object.hasOwn(declared, key)));
  }

  const [kind, name] = parts(old);
  const flows: Record<string, Schemas["TwoSides"]["old_flow"]> = {
    opened: { kind: "snapshot", key: opened?.key ?? "" },
    file: { kind: "file", path: name },
    published: { kind: "published", number: Number(name) },
  };
  const variables = valuesOf(chosen, tried);
  const sides: Schemas["TwoSides"] = {
    old_flow: flows[kind] ?? { kind: "same" },
    old_variables: valuesOf(old, kind === "current" ? tried : variables),
    variables,
  };
  return { sides, version };
}
