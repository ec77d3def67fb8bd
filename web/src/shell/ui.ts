import { create } from "zustand";
import type { Schemas } from "../api/client";

export type Wire = Schemas["Wire"];
export type Point = [number, number];

/** Where a new node goes: after ports, into a wire, or on its own. */
export interface Placement {
  after?: string[];
  onto?: Wire;
  at?: Point;
}

export type Dialog =
  | { kind: "commands" | "samples" | "shortcuts" | "trust" | "export" | "publish" }
  | { kind: "copy flow" | "remove flow" }
  | { kind: "tests"; test?: string }
  | { kind: "production"; tab: "runs" | "versions" | "schedules"; run?: number }
  | { kind: "operators"; placement: Placement }
  | { kind: "rename"; node: string }
  | { kind: "run"; until?: string; afresh?: boolean };

interface Shell {
  dialog: Dialog | null;
  /** The canvas ids of the chosen notes, groups and wires. Nodes are in the designer's selection. */
  marks: string[];
  /** The canvas id of the note or group whose text is being typed. */
  typingIn: string | null;
  uploading: string | null;
}

export const untouched: Shell = { dialog: null, marks: [], typingIn: null, uploading: null };
export const useShell = create<Shell>(() => untouched);
export const openDialog = (dialog: Dialog) => useShell.setState({ dialog });
export const closeDialog = () => useShell.setState({ dialog: null });
