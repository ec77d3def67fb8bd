// biome-ignore-all lint/a11y/useSemanticElements: a table element cannot leave out columns
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus for all its cells

import {
  type CSSProperties,
  type KeyboardEvent,
  type MouseEvent,
  type PointerEvent,
  type ReactNode,
  type Ref,
  useEffect,
  useId,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  useSyncExternalStore,
} from "react";
import type { RowCache } from "../RowCache";
import { drag } from "./drag";
import { cellId, GridRow } from "./GridRow";
import classes from "./grid.module.css";
import { HeaderCell } from "./HeaderCell";
import {
  type Cell,
  clamp,
  colAt,
  type GridColumn,
  HEADER,
  HEADER_HEIGHT,
  moved,
  ROW_HEIGHT,
  type Selection,
  selectedCols,
  selectedRows,
} from "./model";
import { useViewport } from "./useViewport";
import { useWidths } from "./useWidths";

const SPARE_ROWS = 6;
const SPARE_WIDTH = 160;
const PIXELS_BEFORE_A_DRAG = 6;

export interface GridHandle {
  /** Scroll to a row, and to a column if one is named. */
  reveal(row: number, name?: string): void;
  rename(name: string): void;
  focus(): void;
}

export interface GridEdits {
  rename(name: string, to: string): void;
  move(name: string, before: string | null): void;
  /** A double-click. False leaves it to the grid, which then renames. */
  open(name: string): boolean;
}

interface Props {
  ref: Ref<GridHandle>;
  label: string;
  columns: GridColumn[];
  rows: RowCache;
  rowCount: number;
  isStale: boolean;
  needle: string;
  selection: Selection | null;
  onSelect(selection: Selection | null): void;
  onCopy(): void;
  onMenu(cell: Cell, box: DOMRect): void;
  onColumnsInView(names: string[]): void;
  underName(column: GridColumn): ReactNode;
  edits?: GridEdits;
}

/** Draws only the rows and columns in view. The grid keeps the focus, and marks the active cell. */
export function Grid(props: Props) {
  const { columns, rows, rowCount, selection, onSelect, onColumnsInView, edits } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const version = useSyncExternalStore(rows.subscribe, () => rows.version);
  const { view, latest, laidOutHeight, scrollTo } = useViewport(scroller, rowCount);
  const { edges, resize } = useWidths(columns, rows.valueAt, rows.firstRows);
  const [renaming, setRenaming] = useState<string | null>(null);
  const [moving, setMoving] = useState<{ col: number; before: number } | null>(null);

  const edge = (col: number) => edges[col] ?? 0;
  const gutter = Math.max(44, rowCount.toLocaleString("en").length * 7 + 16);
  const firstRow = clamp(Math.floor(view.top / ROW_HEIGHT) - SPARE_ROWS, 0, rowCount);
  const endRow = Math.min(Math.ceil((view.top + view.height) / ROW_HEIGHT) + SPARE_ROWS, rowCount);
  const firstCol = colAt(edges, view.left - SPARE_WIDTH);
  const lastCol = colAt(edges, view.left + view.width + SPARE_WIDTH);
  const drawn = useMemo(
    () =>
      columns.slice(firstCol, lastCol + 1).map((column, offset) => {
        const col = firstCol + offset;
        return { ...column, col, width: (edges[col + 1] ?? 0) - (edges[col] ?? 0) };
      }),
    [columns, edges, firstCol, lastCol],
  );
  const chosenCols = useMemo(() => new Set(selection ? selectedCols(selection) : []), [selection]);
  const chosenRows = selection && selectedRows(selection);
  const focus = selection?.focus;

  useEffect(() => {
    const indexes = drawn.map((column) => column.index);
    rows.want(firstRow, endRow, indexes);
  }, [rows, firstRow, endRow, drawn]);
  useEffect(() => onColumnsInView(drawn.map((column) => column.name)), [drawn, onColumnsInView]);

  function reveal({ row, col }: Cell) {
    const { top, left, width, height } = latest.current;
    if (!scroller.current) return;
    scroller.current.scrollLeft = Math.min(
      Math.max(left, edge(col + 1) + gutter - width),
      edge(col),
    );
    const y = row * ROW_HEIGHT;
    scrollTo(row === HEADER ? top : Math.min(Math.max(top, y + ROW_HEIGHT - height), y));
  }

  // Columns widen as their values arrive, which would push a revealed one out of sight again.
  const revealed = useRef<{ name: string; left?: number }>(null);
  function revealColumn(name: string, row = HEADER) {
    const col = columns.findIndex((column) => column.name === name);
    if (col >= 0) reveal({ row, col });
    revealed.current = { name, left: scroller.current?.scrollLeft };
    return col >= 0;
  }
  useLayoutEffect(() => {
    const last = revealed.current;
    if (last && last.left === scroller.current?.scrollLeft) revealColumn(last.name);
  }, [edges]);

  useImperativeHandle(props.ref, () => ({
    reveal(row, name) {
      if (name === undefined || !revealColumn(name, row)) scrollTo(row * ROW_HEIGHT);
    },
    rename: setRenaming,
    focus: () => scroller.current?.focus(),
  }));

  function pointed(event: { clientX: number; clientY: number }) {
    const box = scroller.current?.getBoundingClientRect() ?? new DOMRect();
    const { top, left, width, height } = latest.current;
    const [across, down] = [event.clientX - box.left, event.clientY - box.top - HEADER_HEIGHT];
    const x = across - gutter + left;
    const row = clamp(Math.floor((down + top) / ROW_HEIGHT), 0, rowCount - 1);
    const isOnScrollbar = across > width || down > height;
    const isOutside =
      isOnScrollbar || x > edge(columns.length) || down + top > rowCount * ROW_HEIGHT;
    const cell = { row: down < 0 ? HEADER : row, col: colAt(edges, x) };
    return { cell, row, x, isGutter: across < gutter, isOutside };
  }

  function selectAll() {
    onSelect({ anchor: { row: HEADER, col: columns.length - 1 }, focus: { row: HEADER, col: 0 } });
  }

  function onPointerDown(event: PointerEvent) {
    const { cell, isGutter, isOutside } = pointed(event);
    if (event.button !== 0 || isOutside) return;
    const isHeader = cell.row === HEADER;
    if (isHeader && isGutter) return selectAll();
    const isSameKind = selection !== null && isHeader === (chosenRows === null);
    const start = isGutter ? { row: cell.row, col: columns.length - 1 } : cell;
    const anchor = event.shiftKey && isSameKind ? selection.anchor : start;
    const adds = isHeader && isSameKind && (event.ctrlKey || event.metaKey);
    const extend = (to: Cell) => onSelect({ anchor, focus: isGutter ? { ...to, col: 0 } : to });
    if (adds) onSelect({ anchor, focus: cell, cols: [...new Set([...chosenCols, cell.col])] });
    else extend(cell);
    if (event.pointerType === "touch") return;
    if (isHeader && edits) return dragColumn(event, cell.col, edits);
    drag((now) => {
      const at = pointed(now);
      const to = { row: isHeader ? HEADER : at.row, col: at.cell.col };
      extend(to);
      if (!isGutter) reveal(to);
    });
  }

  function dragColumn(start: PointerEvent, col: number, { move }: GridEdits) {
    let before = col;
    drag(
      (now) => {
        if (before === col && Math.abs(now.clientX - start.clientX) < PIXELS_BEFORE_A_DRAG) return;
        const { cell, x } = pointed(now);
        before = cell.col + (x > (edge(cell.col) + edge(cell.col + 1)) / 2 ? 1 : 0);
        setMoving({ col, before });
        reveal({ row: HEADER, col: cell.col });
      },
      (isDropped) => {
        setMoving(null);
        const name = columns[col]?.name;
        const stays = before === col || before === col + 1;
        if (isDropped && name && !stays) move(name, columns[before]?.name ?? null);
      },
    );
  }

  function open({ row, col }: Cell) {
    const name = columns[col]?.name;
    if (name && edits && !edits.open(name) && row === HEADER) setRenaming(name);
  }

  function openMenu(cell: Cell) {
    const box = document.getElementById(cellId(id, cell.row, cell.col))?.getBoundingClientRect();
    const isInRows = chosenRows ? isChosen(cell.row) : cell.row === HEADER;
    if (!isInRows || !chosenCols.has(cell.col)) onSelect({ anchor: cell, focus: cell });
    if (box) props.onMenu(cell, box);
  }

  function onContextMenu(event: MouseEvent) {
    const { cell, isOutside } = pointed(event);
    if (isOutside) return;
    event.preventDefault();
    openMenu(cell);
  }

  function onKeyDown(event: KeyboardEvent) {
    const far = event.ctrlKey || event.metaKey;
    const rowsInPage = Math.max(Math.floor(view.height / ROW_HEIGHT) - 1, 1);
    const bounds = { rows: rowCount, cols: columns.length, rowsInPage };
    const inView = { row: Math.min(Math.ceil(view.top / ROW_HEIGHT), rowCount - 1), col: 0 };
    const to = moved(focus ?? inView, event.key, far, bounds);
    if (to) {
      const cell = focus || far ? to : inView;
      onSelect({ anchor: event.shiftKey && selection ? selection.anchor : cell, focus: cell });
      reveal(cell);
    } else if (far && event.key === "a") selectAll();
    else if (far && event.key === "c") props.onCopy();
    else if (!focus) return;
    else if (event.key === "Escape") onSelect(null);
    else if (event.key === "F2") open({ ...focus, row: HEADER });
    else if (event.key === "Enter" || event.key === "ContextMenu") openMenu(focus);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const isFocusDrawn =
    focus &&
    focus.col >= firstCol &&
    focus.col <= lastCol &&
    (focus.row === HEADER || (focus.row >= firstRow && focus.row < endRow));
  const isChosen = (row: number) => !chosenRows || (row >= chosenRows[0] && row <= chosenRows[1]);
  const sizes = {
    "--row": `${ROW_HEIGHT}px`,
    "--header": `${HEADER_HEIGHT}px`,
    "--gutter": `${gutter}px`,
    "--not-drawn": `${edge(firstCol)}px`,
    width: gutter + edge(columns.length),
    height: HEADER_HEIGHT + laidOutHeight,
  } as CSSProperties;

  return (
    <div
      ref={scroller}
      role="grid"
      tabIndex={0}
      aria-label={props.label}
      aria-rowcount={rowCount + 1}
      aria-colcount={columns.length + 1}
      aria-multiselectable
      aria-busy={props.isStale}
      aria-activedescendant={isFocusDrawn ? cellId(id, focus.row, focus.col) : undefined}
      className={classes.grid}
      onPointerDown={onPointerDown}
      onDoubleClick={(event) => pointed(event).isOutside || open(pointed(event).cell)}
      onContextMenu={onContextMenu}
      onKeyDown={onKeyDown}
    >
      <div className={classes.sheet} style={sizes}>
        <div role="row" aria-rowindex={1} className={classes.header}>
          <div role="columnheader" className={classes.gutter}>
            #
          </div>
          {drawn.map((column) => (
            <HeaderCell
              key={column.name}
              id={cellId(id, HEADER, column.col)}
              column={column}
              isSelected={!chosenRows && chosenCols.has(column.col)}
              hasFocus={focus?.row === HEADER && focus.col === column.col}
              isDragged={moving?.col === column.col}
              onResize={(width) => {
                revealed.current = null;
                resize(column, width);
              }}
              onMenu={() => openMenu({ row: HEADER, col: column.col })}
              onRenamed={
                renaming === column.name
                  ? (name) => {
                      setRenaming(null);
                      if (name) edits?.rename(column.name, name);
                    }
                  : undefined
              }
            >
              {props.underName(column)}
            </HeaderCell>
          ))}
          {moving && (
            <div className={classes.dropMark} style={{ left: gutter + edge(moving.before) }} />
          )}
        </div>
        <div
          role="rowgroup"
          className={classes.body}
          style={{
            transform: `translateY(${view.scrollTop - view.top + firstRow * ROW_HEIGHT}px)`,
          }}
        >
          {Array.from({ length: Math.max(endRow - firstRow, 0) }, (_, n) => firstRow + n).map(
            (row) => (
              <GridRow
                key={row}
                gridId={id}
                row={row}
                columns={drawn}
                valueAt={rows.valueAt}
                version={version}
                selected={selection && isChosen(row) ? chosenCols : null}
                focusCol={focus?.row === row ? focus.col : null}
                needle={props.needle}
              />
            ),
          )}
        </div>
      </div>
    </div>
  );
}
