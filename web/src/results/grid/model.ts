/** What the grid draws, and where. */

export const ROW_HEIGHT = 26;
export const HEADER_HEIGHT = 54;
/** The row number of the header. A selection that starts there is of whole columns. */
export const HEADER = -1;

/** Text, null, or undefined while it loads. */
export type Value = string | null | undefined;

export interface GridColumn {
  name: string;
  kind: string;
  /** Its place in the result, hidden columns included. */
  index: number;
  tint?: "new" | "staged";
  sorted?: "ascending" | "descending";
}

export interface Cell {
  row: number;
  col: number;
}

export interface Selection {
  anchor: Cell;
  focus: Cell;
  /** Its columns, where they need not be those from the anchor to the focus. */
  cols?: number[];
}

export function span(a: number, b: number): [number, number] {
  return a < b ? [a, b] : [b, a];
}

export function selectedCols({ anchor, focus, cols }: Selection): number[] {
  if (cols) return cols;
  const [first, last] = span(anchor.col, focus.col);
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}

/** The first and last selected row, or null for whole columns. */
export function selectedRows({ anchor, focus }: Selection): [number, number] | null {
  return anchor.row === HEADER ? null : span(anchor.row, Math.max(focus.row, 0));
}

export function isNumber(kind: string): boolean {
  return kind === "integer" || kind === "decimal" || kind === "float";
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(value, most));
}

/** The column at a distance from the left, given each column's left edge and then the total. */
export function colAt(edges: number[], x: number): number {
  const after = edges.findIndex((edge) => edge > x);
  return clamp(after < 0 ? edges.length : after - 1, 0, edges.length - 2);
}

interface Bounds {
  rows: number;
  cols: number;
  rowsInPage: number;
}

/** Where a key moves the focus, or null if it is not a key that moves. */
export function moved(from: Cell, key: string, far: boolean, bounds: Bounds): Cell | null {
  const [lastRow, lastCol] = [bounds.rows - 1, bounds.cols - 1];
  const { row, col } = from;
  const moves: Record<string, [number, number]> = {
    ArrowUp: [far ? Math.min(row, 0) : row - 1, col],
    ArrowDown: [far ? lastRow : row + 1, col],
    ArrowLeft: [row, far ? 0 : col - 1],
    ArrowRight: [row, far ? lastCol : col + 1],
    PageUp: [Math.max(row - bounds.rowsInPage, Math.min(row, 0)), col],
    PageDown: [row + bounds.rowsInPage, col],
    Home: [far ? 0 : row, 0],
    End: [far ? lastRow : row, lastCol],
  };
  const to = moves[key];
  return to ? { row: clamp(to[0], HEADER, lastRow), col: clamp(to[1], 0, lastCol) } : null;
}
