import { useCallback, useEffect, useMemo, useState } from "react";
import { notifyError } from "../notify";
import { columnsOf, useDesigner } from "../store";
import { type Shown, useAnswers } from "./answers";
import { HeaderSketch } from "./Bars";
import { type Chosen, grids, useChosen } from "./chosen";
import { copyCells } from "./copy";
import { GridMenu, type MenuSubject } from "./edits/menus";
import { reopen, stage, usePending } from "./edits/pending";
import { Grid, type GridEdits } from "./grid/Grid";
import {
  type Cell,
  type GridColumn,
  HEADER,
  type Selection,
  selectedCols,
  selectedRows,
} from "./grid/model";
import { readPage, type Side } from "./requests";
import { useSketches } from "./useSketches";
import { useNodeView } from "./view";

interface Props {
  side: Side;
  shown: Shown;
  canEdit: boolean;
}

/** Their new columns come last, where a wide table would hide them. */
const ADD_AT_THE_END = new Set<unknown>(["formula", "window", "split", "hierarchy", "generate"]);

/** One answer in a grid, with its selection, histograms and edits. */
export function Table({ side, shown, canEdit }: Props) {
  const { answer, question } = shown;
  const isStale = useAnswers((state) => state[side].isStale);
  const isComputing = useAnswers((state) => state[side].isWorking) && answer.next === "computing";
  const [{ search, hidden }] = useNodeView(question.node);
  const columns = useColumns(side, shown, hidden);
  const names = useMemo(() => columns.map((column) => column.name), [columns]);
  const chosen = useChosen((state) => (state.chosen?.side === side ? state.chosen : null));
  const selection = useMemo(
    () => chosen && selectionOf(chosen, names, shown.reach),
    [chosen, names, shown.reach],
  );
  const inView = useChosen((state) => state.inView[side]).filter((name) => names.includes(name));
  const { sketches, from, areOld } = useSketches(answer.key, !isStale && !isComputing, inView);
  const [menu, setMenu] = useState<MenuSubject | null>(null);
  const grid = grids[side];

  const setInView = useCallback(
    (now: string[]) =>
      useChosen.setState((state) => ({ inView: { ...state.inView, [side]: now } })),
    [side],
  );

  const addsAtTheEnd = useDesigner((state) => ADD_AT_THE_END.has(state.cards[question.node]?.type));
  const made = columns.findLast(
    ({ name, tint }) => isInserted(shown, name) || (addsAtTheEnd && tint === "new"),
  )?.name;
  useEffect(() => {
    if (made) grid.current?.reveal(HEADER, made);
  }, [made, grid]);

  function copy() {
    if (chosen && selection)
      void copyCells(
        shown,
        selectedCols(selection).map((col) => names[col] ?? ""),
        chosen.rows,
      );
  }

  async function openMenu({ row, col }: Cell, at: MenuSubject["at"]) {
    const column = columns[col];
    if (!column) return;
    const subject = { at, column, names: useChosen.getState().chosen?.names ?? [column.name] };
    if (row === HEADER) return setMenu(subject);
    // The grid may hold only the start of a long value.
    const wanted = { offset: row, limit: 1, columns: [column.name], in_full: true };
    const { rows } = await readPage(answer.key, wanted);
    setMenu({ ...subject, cell: { value: rows[0]?.[0] ?? null } });
  }

  const edits: GridEdits = {
    rename: (column, to) => stage({ kind: "rename", column, to }),
    move: (column, before) => stage({ kind: "move", column, before }),
    open(name) {
      const place = useAnswers.getState().output.changes?.columns[name] ?? -1;
      const kind = usePending.getState().staged[place]?.change.kind;
      if (kind === "insert" || kind === "type") reopen(place);
      return kind === "insert" || kind === "type";
    },
  };

  return (
    <>
      <Grid
        ref={grid}
        label={side === "input" ? "Input rows" : "Output rows"}
        columns={columns}
        rows={shown.rows}
        rowCount={shown.reach}
        isStale={isStale}
        needle={search}
        selection={selection}
        onSelect={(next) => useChosen.setState({ chosen: next && chosenOf(side, next, names) })}
        onCopy={copy}
        onMenu={(cell, at) => openMenu(cell, at).catch(notifyError)}
        onColumnsInView={setInView}
        underName={({ name }) => (
          <HeaderSketch sketch={sketches?.get(name)} from={from} isOld={areOld} />
        )}
        edits={canEdit ? edits : undefined}
      />
      {menu && (
        <GridMenu
          {...menu}
          side={side}
          reference={question.reference}
          canEdit={canEdit}
          order={names}
          onCopy={copy}
          onRename={() => setTimeout(() => grid.current?.rename(menu.column.name))}
          onClose={() => {
            setMenu(null);
            grid.current?.focus();
          }}
        />
      )}
    </>
  );
}

const isInserted = ({ question }: Shown, name: string) =>
  question.changes.some((change) => change.kind === "insert" && change.name === name);

/** The columns on show. Those that the node or a pending change made or altered are tinted. */
function useColumns(side: Side, { answer, question }: Shown, hidden: string[]): GridColumn[] {
  const isOutput = side === "output";
  const given = useDesigner((state) => {
    const source = isOutput && state.cards[question.node]?.inputs[0]?.source;
    return source ? columnsOf(state, source) : undefined;
  });
  const settings = useDesigner((state) => state.data.nodes[question.node]);
  const staged = useAnswers((state) => state[side].changes?.columns);
  return useMemo(() => {
    const kinds = given && new Map(given.map(({ name, kind }) => [name, kind]));
    const computed = isOutput && settings?.type === "formula" ? Object(settings.columns) : {};
    const sort = question.changes.findLast((change) => change.kind === "sort");
    const isHidden = new Set(hidden);
    const all = answer.columns.map(({ name, kind }, index): GridColumn => {
      const isStaged = question.changes.length > 0 && Object.hasOwn(staged ?? {}, name);
      const isNew = (kinds && kinds.get(name) !== kind) || Object.hasOwn(computed, name);
      const key = sort?.by.find(({ column }) => column === name);
      const sorted = key && (key.descending ? "descending" : "ascending");
      return { name, kind, index, sorted, tint: isStaged ? "staged" : isNew ? "new" : undefined };
    });
    return all.filter(({ name }) => !isHidden.has(name));
  }, [answer.columns, question.changes, isOutput, given, settings, staged, hidden]);
}

function chosenOf(side: Side, selection: Selection, names: string[]): Chosen {
  const named = ({ row, col }: Cell) => ({ row, name: names[col] ?? "" });
  return {
    side,
    anchor: named(selection.anchor),
    focus: named(selection.focus),
    names: selectedCols(selection).map((col) => names[col] ?? ""),
    rows: selectedRows(selection),
  };
}

function selectionOf(chosen: Chosen, names: string[], rowCount: number): Selection | null {
  const cols = new Map(names.map((name, col) => [name, col]));
  const placed = ({ row, name }: Chosen["focus"]) => ({ row, col: cols.get(name) ?? -1 });
  const [anchor, focus] = [placed(chosen.anchor), placed(chosen.focus)];
  if (anchor.col < 0 || focus.col < 0 || Math.max(anchor.row, focus.row) >= rowCount) return null;
  return { anchor, focus, cols: chosen.names.flatMap((name) => cols.get(name) ?? []) };
}
