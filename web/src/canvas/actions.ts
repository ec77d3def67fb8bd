/** What the canvas's gestures and commands do. Each is an edit that the server works out. */
import { answer, api } from "../api/client";
import { notifyError } from "../notify";
import { usePending } from "../results/edits/pending";
import { importDefinition, isDefinition } from "../shell/importing";
import { type Placement, type Point, useShell } from "../shell/ui";
import {
  type Edit,
  edit,
  editsDone,
  inFlow,
  joinPort,
  mayLeave,
  select,
  upload,
  useDesigner,
} from "../store";
import { idOf, NOTE_SIZE, namesOf, wireOf } from "./elements";
import { middle, reveal } from "./viewport";

export const DRAGGED_OPERATOR = "application/x-prepline-operator";
const now = useDesigner.getState;

/** After the selected nodes, and of the one whose rows are shown, after the port that is shown. */
export function usualPlacement(): Placement {
  const { selection, selected, cards } = now();
  const { port } = usePending.getState();
  const isShown = (node: string) => node === selected && cards[node]?.ports.includes(port);
  return { after: selection.map((node) => (isShown(node) ? joinPort(node, port) : node)) };
}

/** Make an edit that adds nodes, and show them. */
async function add(edits: Edit | Edit[], { selectAll = false } = {}) {
  if (!(await mayLeave())) return;
  const added = (await edit(edits))?.added ?? [];
  const [first] = added;
  if (!first) return;
  useShell.setState({ marks: [] });
  useDesigner.setState({ side: "settings" });
  await select(...(selectAll ? added : [first]));
  reveal(first);
}

export function addOperator(type: string, { after, onto, at }: Placement) {
  const takesInput = now().operators.find((one) => one.type === type)?.takes_input;
  return add({ op: "add_node", type, at, ...(takesInput && { after, onto }) });
}

export async function addFiles(files: File[], at?: Point) {
  const { path: flow } = now();
  const edits: Edit[] = [];
  const definitions: File[] = [];
  for (const file of files) {
    if (await isDefinition(file)) {
      definitions.push(file);
      continue;
    }
    useShell.setState({ uploading: file.name });
    await upload(file).then(
      (path) => edits.push({ op: "add_node", type: "source", settings: { path }, at }),
      notifyError,
    );
    if (now().path !== flow) return;
  }
  useShell.setState({ uploading: null });
  // Files that come with a definition are its data, so they are copied first.
  for (const file of definitions) await importDefinition(file);
  if (edits.length && !definitions.length) await add(edits);
}

export function chooseFiles() {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => addFiles([...(input.files ?? [])]);
  input.click();
}

/** Add a note or a group, and start typing in it. */
async function addMark(kind: "note" | "frame", change: Edit) {
  const names = () => Object.keys(kind === "note" ? now().notes : now().groups);
  const before = names();
  if (!(await edit(change))) return;
  const name = names().find((one) => !before.includes(one)) ?? names().at(-1) ?? "";
  useShell.setState({ typingIn: idOf(kind, name) });
}

export function addNote(at?: Point) {
  const [x, y] = middle();
  return addMark("note", {
    op: "set_note",
    at: at ?? [x - NOTE_SIZE[0] / 2, y - NOTE_SIZE[1] / 2],
  });
}

export const groupSelection = () => addMark("frame", { op: "add_group", nodes: now().selection });

export async function deleteSelection() {
  const { marks } = useShell.getState();
  const { selection: nodes } = now();
  if (nodes.length && !(await mayLeave())) return;
  const wires = marks.filter((id) => id.startsWith("wire:")).map(wireOf);
  useShell.setState({ marks: [] });
  await edit([
    ...wires.map((wire): Edit => ({ op: "disconnect", ...wire })),
    { op: "delete_marks", notes: namesOf("note", marks), groups: namesOf("frame", marks) },
    ...(nodes.length ? [{ op: "delete_nodes", nodes } satisfies Edit] : []),
  ]);
}

export const isDisabledByHand = (node: string) =>
  String(now().data.nodes[node]?.disabled).toLowerCase() === "true";

/** A disabled node passes its input on, so one that takes none cannot be. */
export const canBeDisabled = (node: string) =>
  Boolean(now().cards[node]?.inputs.length) || isDisabledByHand(node);

export function toggleDisabled() {
  const nodes = now().selection.filter(canBeDisabled);
  const settings = { disabled: nodes.every(isDisabledByHand) ? null : "true" };
  return edit(nodes.map((node) => ({ op: "set_settings", node, settings })));
}

async function selectionAsText() {
  const body = { nodes: now().selection };
  await editsDone();
  return (await answer(api.POST("/api/flow/copy", { ...inFlow(), body }))).text;
}

// Handed over as a promise, because Safari takes it only during the key press itself.
const toClipboard = () =>
  navigator.clipboard.write([new ClipboardItem({ "text/plain": selectionAsText() })]);

export const copy = () => toClipboard().catch(notifyError);
export const cut = () => toClipboard().then(deleteSelection, notifyError);
export const paste = (text: string, at?: Point) =>
  add({ op: "paste", text, at }, { selectAll: true });
export const duplicate = () => selectionAsText().then(paste, notifyError);
export const pasteClipboard = (at?: Point) =>
  navigator.clipboard.readText().then((text) => paste(text, at), notifyError);
