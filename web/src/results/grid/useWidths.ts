import { useMemo, useRef, useState } from "react";
import { clamp, type GridColumn, type Value } from "./model";

const ROWS_MEASURED = 100;
const CHARACTER = 8.4;
const SORT_MARK = 18;
const [NARROWEST, WIDEST_FITTED, WIDEST] = [84, 280, 1200];
const CELL_PADDING = 22;
const HEADER_PADDING = 56;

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
  let widest = 0;
  for (let row = 0; row < ROWS_MEASURED; row++) {
    const value = valueAt(row, column.index);
    if (value === undefined) break;
    widest = Math.max(widest, textWidth(value ?? ""));
  }
  const header = textWidth(column.name) + HEADER_PADDING + (column.sorted ? SORT_MARK : 0);
  return Math.ceil(Math.max(widest + CELL_PADDING, header));
}

/** A generous estimate. Measuring thousands of values would delay the rows. */
function textWidth(text: string): number {
  const count = (letters: RegExp) => text.match(letters)?.length ?? 0;
  const [narrow, broad, wide] = [/[a-z ]/g, /[mwMW@%]/g, /[\u2e80-\uffff]/g].map(count);
  return CHARACTER * text.length - 1.3 * (narrow ?? 0) + 3.5 * (broad ?? 0) + 5 * (wide ?? 0);
}
