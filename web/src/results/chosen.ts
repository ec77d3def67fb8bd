/** What is selected and in view in the grids, for the parts of the pane around them. */

import { create } from "zustand";
import type { GridHandle } from "./grid/Grid";
import type { Side } from "./requests";

export interface Chosen {
  side: Side;
  /** Columns go by name, so that a selection outlasts an edit that moves them. */
  anchor: { row: number; name: string };
  focus: { row: number; name: string };
  names: string[];
  /** The first and the last, or null for whole columns. */
  rows: [number, number] | null;
}

interface State {
  chosen: Chosen | null;
  inView: Record<Side, string[]>;
}

export const useChosen = create<State>(() => ({ chosen: null, inView: { input: [], output: [] } }));

export const grids: Record<Side, { current: GridHandle | null }> = {
  input: { current: null },
  output: { current: null },
};

export function chooseCell(side: Side, row: number, name: string) {
  const cell = { row, name };
  useChosen.setState({
    chosen: { side, anchor: cell, focus: cell, names: [name], rows: [row, row] },
  });
  grids[side].current?.reveal(row, name);
}
