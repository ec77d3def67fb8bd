/** Edits made in the table. They change only the preview, until they are applied. */

import { create } from "zustand";
import { answer, api, type Schemas } from "../../api/client";
import { notifyError } from "../../notify";
import { type Column, edit, guardLeaving, inFlow, joinPort, useDesigner } from "../../store";
import { useAnswers } from "../answers";
import { showDetails, useView } from "../view";

export type Change = Schemas["Pending"]["changes"][number];
export type ChangeOf<Kind> = Extract<Change, { kind: Kind }>;

export interface Staged {
  change: Change;
  /** The columns that it had to work with. */
  columns: Column[];
}

interface Pending {
  /** The selected node's port that is shown, and so the one that the changes are below. */
  port: string;
  staged: Staged[];
  /** The change in the editor. It is previewed in its place as soon as it is complete. */
  draft: (Staged & { place: number }) | null;
  /** Set while the user is asked what is to become of the changes. */
  decide: ((mayGo: boolean) => void) | null;
}

export const usePending = create<Pending>(() => ({
  port: "",
  staged: [],
  draft: null,
  decide: null,
}));

const columnsShown = () => useAnswers.getState().output.shown?.answer.columns ?? [];

export function stage(change: Change) {
  usePending.setState(({ staged }) => ({
    staged: [...staged, { change, columns: columnsShown() }],
  }));
  showDetails("changes");
}

export function openEditor(change: Change) {
  const place = usePending.getState().staged.length;
  usePending.setState({ draft: { change, columns: columnsShown(), place } });
}

export function reopen(place: number) {
  const found = usePending.getState().staged[place];
  if (found) usePending.setState({ draft: { ...found, place } });
}

export function keepDraft() {
  const { staged, draft } = usePending.getState();
  if (draft) usePending.setState({ staged: staged.toSpliced(draft.place, 1, draft), draft: null });
  showDetails("changes");
}

export function unstage(place: number) {
  usePending.setState(({ staged }) => ({ staged: staged.toSpliced(place, 1) }));
}

export function unhide(name: string) {
  const staged = usePending.getState().staged.flatMap((item): Staged[] => {
    if (item.change.kind !== "hide") return [item];
    const columns = item.change.columns.filter((other) => other !== name);
    return columns.length ? [{ ...item, change: { ...item.change, columns } }] : [];
  });
  usePending.setState({ staged });
}

export function discardAll() {
  usePending.setState({ staged: [], draft: null });
  if (useView.getState().details === "changes") showDetails(null);
}

export function isComplete(change: Change): boolean {
  switch (change.kind) {
    case "insert":
      return Boolean(change.name.trim() && change.expression.trim());
    case "filter":
      return change.conditions.length > 0;
    case "sort":
      return change.by.length > 0 && change.by.every((key) => key.column);
    case "remove_nulls":
      return change.columns.length > 0;
    default:
      return true;
  }
}

export function changesToPreview({ staged, draft }: Pending): Change[] {
  const all = draft && isComplete(draft.change) ? staged.toSpliced(draft.place, 1, draft) : staged;
  return all.map((item) => item.change);
}

/** Add the operators as one undo step. Gives their names, or null if that failed. */
export async function applyToCanvas(): Promise<string[] | null> {
  const { selected, values } = useDesigner.getState();
  const { port, staged } = usePending.getState();
  if (!selected) return null;
  const reference = joinPort(selected, port);
  const body = { reference, changes: staged.map((item) => item.change), variables: values };
  try {
    const nodes = await answer(api.POST("/api/results/operators", { ...inFlow(), body }));
    const view = await edit({ op: "insert_nodes", after: reference, nodes });
    if (view) discardAll();
    return view?.added ?? null;
  } catch (error) {
    notifyError(error);
    return null;
  }
}

/** True once nothing is pending any more, or false if the user would rather stay. */
export function askAboutPending(): Promise<boolean> | boolean {
  const { staged, decide: earlier } = usePending.getState();
  if (!staged.length) return true;
  earlier?.(false);
  return new Promise((resolve) => {
    const decide = (mayGo: boolean) => {
      usePending.setState({ decide: null });
      resolve(mayGo);
    };
    usePending.setState({ decide });
  });
}

guardLeaving(askAboutPending);

useDesigner.subscribe((now, before) => {
  if (now.selected === before.selected && now.path === before.path) return;
  const [from, to] = [before.selected, now.selected];
  const isRenamed = now.path === before.path && from && to && !now.cards[from];
  if (!isRenamed) usePending.setState({ port: "", staged: [], draft: null });
});

window.addEventListener("beforeunload", (event) => {
  if (usePending.getState().staged.length) event.preventDefault();
});
