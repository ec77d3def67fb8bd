// biome-ignore-all lint/a11y/useSemanticElements: a table element cannot leave out columns
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus for all its cells

import { memo } from "react";
import { CellText } from "./CellText";
import classes from "./grid.module.css";
import { type GridColumn, isNumber, type Value } from "./model";

export interface PlacedColumn extends GridColumn {
  col: number;
  width: number;
}

interface Props {
  gridId: string;
  row: number;
  columns: PlacedColumn[];
  valueAt: (row: number, index: number) => Value;
  /** Changes when more values have loaded. */
  version: number;
  selected: ReadonlySet<number> | null;
  focusCol: number | null;
  needle: string;
}

export const cellId = (gridId: string, row: number, col: number) => `${gridId}-${row}-${col}`;

export const GridRow = memo(function GridRow(props: Props) {
  const { gridId, row, columns, valueAt, selected, focusCol, needle } = props;
  return (
    <div role="row" aria-rowindex={row + 2} className={classes.row}>
      <div role="rowheader" className={classes.gutter}>
        {(row + 1).toLocaleString("en")}
      </div>
      {columns.map((column) => (
        <div
          key={column.name}
          role="gridcell"
          id={cellId(gridId, row, column.col)}
          aria-colindex={column.col + 2}
          aria-selected={selected?.has(column.col) ?? false}
          className={classes.cell}
          style={{ width: column.width }}
          data-number={isNumber(column.kind) || undefined}
          data-tint={column.tint}
          data-focus={focusCol === column.col || undefined}
        >
          <CellText value={valueAt(row, column.index)} needle={needle} />
        </div>
      ))}
    </div>
  );
});
