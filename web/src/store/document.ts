import { ApiError, answer, api, type Schemas } from "../api/client";
import { notify, notifyError } from "../notify";
import { may, useSession } from "../team/session";
import { kept, restoreKeyOrders, sharing } from "./mapping";
import { closed, type Designer, type Edit, type FlowData, inFlow, useDesigner } from "./state";
import { refreshStates, refreshStatesSoon } from "./states";

type View = Schemas["FlowView"];

export interface EditOptions {
  /** Close edits with the same key are one undo step, such as typing in one setting. */
  merge?: string;
  /** Show a refusal where it belongs, instead of in a notification. */
  onError?: (error: ApiError) => void;
}

let queue: Promise<unknown> = Promise.resolve();
let waiting = 0;
/** How often the flow has been replaced by a version from elsewhere. */
let reloads = 0;
let unsent: { merge: string; edits: Edit[]; done: Promise<View | null> } | null = null;

/** Requests about the document go one at a time, so that each knows the revision before it. */
export function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  waiting += 1;
  useDesigner.setState({ isSending: true });
  const result = queue.then(work).finally(() => {
    waiting -= 1;
    if (!waiting) useDesigner.setState({ isSending: false, isSetting: false });
  });
  queue = result.catch(() => undefined);
  return result;
}

/** Resolves when every edit made so far has been answered. */
export const editsDone = () => queue;

/** Make these edits as one undo step. Gives the new flow, or null if they were refused. */
export function edit(change: Edit | Edit[], options: EditOptions = {}): Promise<View | null> {
  const edits = [change].flat();
  const { merge } = options;
  if (merge && unsent?.merge === merge) {
    unsent.edits.push(...edits);
    return unsent.done;
  }
  if (edits.some(({ op }) => op === "set_settings")) useDesigner.setState({ isSetting: true });
  const done = changeFlow(
    (revision) => {
      if (unsent?.edits === edits) unsent = null;
      const body = { revision, edits, merge, variables: useDesigner.getState().values };
      return answer(api.POST("/api/flow/edit", { ...inFlow(), body }));
    },
    { ...options, edits },
  );
  unsent = merge ? { merge, edits, done } : null;
  return done;
}

/** Send any request that changes the flow and answers with it. */
export function changeFlow(
  request: (revision: number) => Promise<View>,
  { onError = notifyError, edits = [] }: EditOptions & { edits?: Edit[] } = {},
): Promise<View | null> {
  if (!may("editor")) return Promise.resolve(null);
  unsent = null;
  const madeAfter = reloads;
  return inTurn(async () => {
    try {
      // A change that was made to a replaced version names no revision, so the server refuses it.
      const view = await request(madeAfter === reloads ? useDesigner.getState().revision : 0);
      show(view, edits);
      return view;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 409 && madeAfter === reloads) await reload().catch(() => undefined);
      (error.status === 409 ? notifyError : onError)(error);
      return null;
    }
  });
}

const travel = (route: "/api/flow/undo" | "/api/flow/redo") =>
  changeFlow((revision) => answer(api.POST(route, { ...inFlow(), body: { revision } })));
export const undo = () => travel("/api/flow/undo");
export const redo = () => travel("/api/flow/redo");

export const settleConflict = (keep: "mine" | "theirs") =>
  changeFlow(() => answer(api.POST("/api/flow/settle", { ...inFlow(), body: { keep } })));

export function openFlow(path: string): Promise<void> {
  return inTurn(async () => {
    useDesigner.setState({ ...closed, path });
    if (path) await reload();
  });
}

/** Learn whether the flow is saved, and take up changes made in other tabs or programs. */
export async function checkStatus({ save = false } = {}) {
  if (waiting && !save) return;
  await editsDone();
  const { path, revision } = useDesigner.getState();
  const isCurrent = () => {
    const now = useDesigner.getState();
    return !waiting && now.path === path && now.revision === revision;
  };
  if (!revision) return;
  try {
    const status = await answer(
      save && may("editor")
        ? api.POST("/api/flow/save", inFlow())
        : api.GET("/api/flow/status", inFlow()),
    );
    if (!isCurrent()) return;
    useDesigner.setState({ saving: status.saving, trouble: status.trouble });
    if (status.revision !== revision) {
      await inTurn(reload);
      const here = status.is_from_disk ? "on disk" : "in another tab";
      const where = useSession.getState().is_team ? "by an editor" : here;
      notify(`The flow was changed ${where}. This is the new version.`);
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (isCurrent()) useDesigner.setState({ saving: "offline", trouble: error.message });
  }
}

async function reload() {
  show(await answer(api.GET("/api/flow", inFlow())), []);
  reloads += 1;
}

function show(view: View, edits: Edit[]) {
  const before = useDesigner.getState();
  restoreKeyOrders(view.data, view.key_orders);
  const data = dataOf(view, before.data);
  const cards = sharing(
    before.cards,
    view.cards.map((card) => [card.name, card]),
  );
  const followed = edits.reduce(followRename, before);
  const isThere = (node: string | null) => node !== null && Object.hasOwn(cards, node);
  const tried = Object.entries(followed.values).filter(([name]) => name in data.variables);
  const isOtherLogic = view.logic !== before.logic;
  useDesigner.setState({
    name: view.name,
    revision: view.revision,
    logic: view.logic,
    data,
    cards,
    notes: kept(before.notes, view.notes),
    groups: kept(before.groups, view.groups),
    problems: kept(before.problems, view.problems),
    canUndo: view.can_undo,
    canRedo: view.can_redo,
    saving: view.saving,
    trouble: view.trouble,
    values: kept(before.values, Object.fromEntries(tried)),
    selected: isThere(followed.selected) ? followed.selected : null,
    selection: kept(before.selection, followed.selection.filter(isThere)),
    areStatesOld: before.areStatesOld || isOtherLogic,
  });
  if (!isOtherLogic) return;
  // While a setting is being typed, the rows come first.
  const isTyped = edits.length > 0 && edits.every(({ op }) => op === "set_settings");
  if (isTyped && before.areResultsOpen) refreshStatesSoon();
  else void refreshStates();
}

/** The file may hold anything, but the page can rely on these sections being mappings. */
function dataOf(view: View, before: FlowData): FlowData {
  const isMapping = (value: unknown) => value instanceof Object && !Array.isArray(value);
  const section = <Key extends "nodes" | "variables" | "scenarios">(key: Key) => {
    const found = Object.entries(isMapping(view.data[key]) ? (view.data[key] as object) : {});
    const entries = found.map(([name, value]) => [name, isMapping(value) ? value : {}]);
    return sharing<unknown>(before[key], entries as [string, unknown][]) as FlowData[Key];
  };
  return {
    ...view.data,
    nodes: section("nodes"),
    variables: section("variables"),
    scenarios: section("scenarios"),
  };
}

type Named = Pick<Designer, "selected" | "selection" | "values">;

function followRename(state: Named, change: Edit): Named {
  if (change.op === "rename_node") {
    const renamed = (node: string) => (node === change.node ? change.name : node);
    const selected = state.selected && renamed(state.selected);
    return { ...state, selected, selection: state.selection.map(renamed) };
  }
  if (change.op === "rename_variable") {
    const { [change.variable]: value, ...others } = state.values;
    if (value !== undefined) return { ...state, values: { ...others, [change.name]: value } };
  }
  return state;
}

/** Copy a file into the project. Gives its path as a source or a file variable spells it. */
export async function upload(file: File): Promise<string> {
  const query = { ...inFlow().params.query, name: file.name };
  const sent = api.PUT("/api/uploads", {
    params: { query },
    body: file as never,
    bodySerializer: () => file,
    headers: { "Content-Type": "application/octet-stream" },
  });
  return (await answer(sent)).path;
}
