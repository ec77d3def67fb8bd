import { type Marking, useDesigner, type Value } from "./state";
import { refreshStates } from "./states";

let mayLeaveNode: () => Promise<boolean> | boolean = () => true;

/** Sets the question asked before leaving the selected node or the flow, or scanning all rows. */
export function guardLeaving(ask: typeof mayLeaveNode) {
  mayLeaveNode = ask;
}

export const mayLeave = () => mayLeaveNode();

/** Choose these nodes. The last is shown, unless the one that is shown now is among them. */
export async function select(...nodes: string[]): Promise<boolean> {
  const { selected: before } = useDesigner.getState();
  const selected = before && nodes.includes(before) ? before : (nodes.at(-1) ?? null);
  if (selected === before) {
    useDesigner.setState({ selection: nodes });
  } else if (await mayLeave()) {
    useDesigner.setState({ selected, selection: nodes });
    unmark("path");
  } else {
    return false;
  }
  if (selected) useDesigner.setState({ areResultsOpen: true });
  return true;
}

export const mark = (marking: Marking) => useDesigner.setState({ marking });

export function unmark(by: string) {
  if (useDesigner.getState().marking?.by === by) useDesigner.setState({ marking: null });
}

export const closeResults = () => useDesigner.setState({ areResultsOpen: false });

/** Replace all the values being tried. */
export function setValues(values: Record<string, Value>) {
  useDesigner.setState({ values, areStatesOld: true });
  void refreshStates();
}

/** Try a value for one variable, or go back to its default with `undefined`. */
export function setValue(name: string, value: Value | undefined) {
  const { [name]: _, ...others } = useDesigner.getState().values;
  setValues(value === undefined ? others : { ...others, [name]: value });
}
