import { answer, api } from "../api/client";
import { kept } from "./mapping";
import { type Column, inFlow, type NodeState, useDesigner } from "./state";

const MS_OF_HEAD_START = 150;

let timer: ReturnType<typeof setTimeout> | undefined;
let isAsking = false;
let mustAskAgain = false;
let columnLists = new Map<string, Column[]>();

/** Read every node's columns, problems and counts again. Calls made meanwhile share one request. */
export async function refreshStates() {
  clearTimeout(timer);
  timer = undefined;
  mustAskAgain = true;
  if (isAsking) return;
  isAsking = true;
  while (mustAskAgain) {
    mustAskAgain = false;
    await readStates().catch(() => undefined); // the status check reports a lost server
  }
  isAsking = false;
}

export function refreshStatesSoon() {
  timer ??= setTimeout(refreshStates, MS_OF_HEAD_START);
}

/** For when rows may have changed without an edit. */
export function readRowsAgain() {
  useDesigner.setState(({ epoch }) => ({ epoch: epoch + 1 }));
  void refreshStates();
}

async function readStates() {
  const { path, logic, values } = useDesigner.getState();
  if (!path) return;
  const body = { variables: values };
  const found = await answer(api.POST("/api/flow/states", { ...inFlow(), body }));
  const now = useDesigner.getState();
  if (now.path !== path) return;

  const keys = found.column_lists.map((list) => JSON.stringify(list));
  const lists = found.column_lists.map((list, index) => columnLists.get(keys[index] ?? "") ?? list);
  columnLists = new Map(lists.map((list, index) => [keys[index] ?? "", list]));
  const states = Object.entries(found.nodes).map(([name, { columns, ...report }]) => {
    const ports = Object.entries(columns).map(([port, index]) => [port, lists[index] ?? []]);
    return [name, reusing(now.states[name], { ...report, columns: Object.fromEntries(ports) })];
  });
  const areStatesOld = now.logic !== logic || now.values !== values;
  useDesigner.setState({ states: Object.fromEntries(states), areStatesOld });
}

function reusing(previous: NodeState | undefined, next: NodeState): NodeState {
  if (!previous) return next;
  const ports = Object.keys({ ...previous.columns, ...next.columns });
  if (ports.some((port) => previous.columns[port] !== next.columns[port])) return next;
  const rest = { ...previous, columns: null };
  return kept(rest, { ...next, columns: null }) === rest ? previous : next;
}
