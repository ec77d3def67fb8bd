import { create } from "zustand";
import type { Problem, Schemas } from "../api/client";

export type Card = Schemas["Card"];
export type Column = Schemas["ColumnInfo"];
export type Edit = Schemas["Edits"]["edits"][number];
export type Operator = Schemas["PaletteEntry"];
export type Value = string | string[] | Record<string, unknown>;
export type Settings = Record<string, unknown>;

export interface Variable {
  type: string;
  default?: Value | null;
  label?: string | null;
  description?: string | null;
}

/** The flow file's contents. Every scalar is text. */
export interface FlowData {
  name?: string;
  description?: string;
  time_zone?: string;
  engine?: string;
  nodes: Record<string, Settings>;
  variables: Record<string, Variable>;
  scenarios: Record<string, Record<string, Value>>;
  preview?: { scan?: string };
}

export interface NodeState {
  /** By port; the main port is "". A broken node has none. */
  columns: Record<string, Column[]>;
  /** The exact row counts that are known, by port. */
  counts: Record<string, number>;
  problems: Problem[];
  notices: Schemas["OwnNotice"][];
  blocked_by: string[];
  /** By hand, or by a variable. */
  is_disabled: boolean;
}

export interface Mark {
  /** A word or two, on a badge at the card's corner. */
  text?: string;
  tone?: "accent" | "good" | "warning" | "danger";
}

/** Nodes picked out on the canvas. The others fade. */
export interface Marking {
  /** Who made it, so that each maker takes away only its own. */
  by: string;
  nodes: Record<string, Mark>;
  /** Each as its port and the node that it feeds. By default, all between marked nodes. */
  wires?: [source: string, node: string][];
}

export interface Designer {
  /** The open flow's path in the project, or "" on the home page. */
  path: string;
  name: string;
  /** Changes with every edit. It is 0 until the flow has loaded. */
  revision: number;
  /** Changes only when an edit can have changed some rows. */
  logic: string;
  /** Rises when rows may have changed without an edit: after a run, or after clearing. */
  epoch: number;
  data: FlowData;
  cards: Record<string, Card>;
  notes: Schemas["FlowView"]["notes"];
  groups: Schemas["FlowView"]["groups"];
  problems: Problem[];
  canUndo: boolean;
  canRedo: boolean;
  saving: Schemas["Status"]["saving"] | "offline";
  trouble: string | null;
  /** Some edit has not been answered yet. */
  isSending: boolean;
  /** One of those changes a node's settings. */
  isSetting: boolean;
  states: Record<string, NodeState>;
  /** The states are from before the last edit or change of values. */
  areStatesOld: boolean;
  operators: Operator[];
  /** The variable values being tried. They never change the defaults. */
  values: Record<string, Value>;
  /** The node whose settings and rows are shown. */
  selected: string | null;
  /** Every chosen node on the canvas, `selected` included. */
  selection: string[];
  marking: Marking | null;
  areResultsOpen: boolean;
  side: "settings" | "variables" | "lineage";
}

export const closed: Omit<Designer, "operators"> = {
  path: "",
  name: "",
  revision: 0,
  logic: "",
  epoch: 0,
  data: { nodes: {}, variables: {}, scenarios: {} },
  cards: {},
  notes: {},
  groups: {},
  problems: [],
  canUndo: false,
  canRedo: false,
  saving: "saved",
  trouble: null,
  isSending: false,
  isSetting: false,
  states: {},
  areStatesOld: true,
  values: {},
  selected: null,
  selection: [],
  marking: null,
  areResultsOpen: true,
  side: "settings",
};

export const useDesigner = create<Designer>(() => ({ ...closed, operators: [] }));

/** The part of a request that names the open flow. */
export const inFlow = () => ({ params: { query: { flow: useDesigner.getState().path } } });

export function splitPort(reference: string): [node: string, port: string] {
  const dot = reference.indexOf(".");
  return dot < 0 ? [reference, ""] : [reference.slice(0, dot), reference.slice(dot + 1)];
}

export const joinPort = (node: string, port: string) => (port ? `${node}.${port}` : node);

/** The columns of `node` or `node.port`, unless it is broken. */
export function columnsOf(state: Designer, reference: string): Column[] | undefined {
  const [node, port] = splitPort(reference);
  return state.states[node]?.columns[port];
}
