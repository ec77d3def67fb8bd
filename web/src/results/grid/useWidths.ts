import { useMemo, useRef, useState } from "react";
import { clamp, type GridColumn, type Value } from "./model";

const ROWS_MEASURED = 100;
const CHARACTER = 7.5;
const [NARROWEST, WIDEST_FITTED, WIDEST] = [84, 280, 1200];
const CELL_PADDING = 20;
const HEADER_PADDING = 54;

/** Each column's left edge and then the total, fitted to the first rows unless it was dragged. */
export function useWidths(
  columns: GridColumn[],
  valueAt: (row: number, index: number) => Value,
  firstRowsVersion: unknown,
) {
  const [dragged, setDragged] = useState<ReadonlyMap<string, number>>(new Map());
  // A column never narrows by itself, so that the grid keeps still while the user types.
  const fitted = useRef(new Map<string, number>()).current;

  // The version says when values changed.
  const edges = useMemo(() => {
    const found = [0];
    let x = 0;
    for (const column of columns) {
      const wanted = Math.min(contentWidth(column, valueAt), WIDEST_FITTED);
      const width = Math.max(wanted, fitted.get(column.name) ?? NARROWEST);
      fitted.set(column.name, width);
      x += dragged.get(column.name) ?? width;
      found.push(x);
    }
    return found;
  }, [columns, dragged, firstRowsVersion]);

  /** With no width, wide enough for its values. */
  const resize = (column: GridColumn, width = contentWidth(column, valueAt)) =>
    setDragged((before) => new Map(before).set(column.name, clamp(width, 56, WIDEST)));
  return { edges, resize };
}

function contentWidth(column: GridColumn, valueAt: (row: number, index: number) => Value) {
  let longest = 0;
  for (let row = 0; row < ROWS_MEASURED; row++) {
    const value = valueAt(row, column.index);
    if (value === undefined) break;
    const capitals = value?.match(/[A-Z]/g)?.length ?? 0;
    const wide = value?.match(/[\u2e80-\uffff]/g)?.length ?? 0;
    longest = Math.max(longest, (value?.length ?? 0) + capitals * 0.2 + wide * 0.7);
  }
  const header = column.name.length * CHARACTER + HEADER_PADDING;
  return Math.ceil(Math.max(longest * CHARACTER + CELL_PADDING, header));
}
