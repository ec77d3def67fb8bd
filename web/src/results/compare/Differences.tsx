import { IconInfoCircle } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { capitalised, plural } from "../../words";
import { CellText } from "../grid/CellText";
import { type PlainColumn, type PlainRow, PlainTable, placed } from "../PlainTable";
import pane from "../pane.module.css";
import classes from "./compare.module.css";

type Found = Schemas["ComparisonView"];
const KINDS = ["changed", "added", "removed"] as const;
const SIGNS = { changed: "~", added: "+", removed: "−" };
const counted = (count: number) => count.toLocaleString("en-US");

export function Differences({ found }: { found: Found }) {
  const [wanted, setWanted] = useState<(typeof KINDS)[number]>();
  const only = wanted && found[wanted] ? wanted : undefined;
  const rows = found.rows.filter((row) => !only || row.change === only);
  const listed = rows.reduce((sum, row) => sum + row.times, 0);
  const total = only ? found[only] : found.added + found.removed + found.changed;
  return (
    <>
      <fieldset className={classes.counts} aria-label="Differences">
        {KINDS.filter((kind) => kind !== "changed" || found.keys.length).map((kind) => (
          <button
            key={kind}
            type="button"
            data-tone={kind}
            disabled={!found[kind]}
            aria-pressed={kind === only}
            title={`Show only the ${kind} rows`}
            onClick={() => setWanted(kind === only ? undefined : kind)}
          >
            {counted(found[kind])} {kind}
          </button>
        ))}
        <span>{counted(found.same)} the same</span>
        <span className={pane.gap} />
        <span className={pane.quiet}>
          All rows compared{listed < total && `; ${counted(listed)} differences listed`}
        </span>
      </fieldset>
      {[found.column_changes.join(" "), ...found.notices].filter(Boolean).map((text) => (
        <div key={text} role="note" className={classes.note}>
          <IconInfoCircle size={14} aria-hidden />
          {text}
        </div>
      ))}
      {rows.length > 0 && (
        <PlainTable
          label="Differing rows"
          corner="Change"
          columns={columnsOf(found)}
          rows={rows.map(rowOf)}
        />
      )}
    </>
  );
}

/** The keys and the columns with changes come first, where a wide table cannot hide them. */
function columnsOf({ columns, keys, changed_cells }: Found): PlainColumn[] {
  const changes = new Map(Object.entries(changed_cells));
  const rank = ({ name }: PlainColumn) => (keys.includes(name) ? 0 : changes.has(name) ? 1 : 2);
  const note = (column: PlainColumn) =>
    ["key", plural(changes.get(column.name) ?? 0, "change"), undefined][rank(column)];
  return placed(columns)
    .map((column) => ({ ...column, note: note(column) }))
    .sort((a, b) => rank(a) - rank(b));
}

function rowOf(row: Found["rows"][number]): PlainRow {
  const isMarked = ({ name }: PlainColumn) => row.changed_columns.includes(name);
  const times = row.times > 1 ? ` × ${counted(row.times)}` : "";
  return {
    heading: `${SIGNS[row.change]} ${capitalised(row.change)}${times}`,
    tone: row.change,
    isMarked,
    cell: (column) =>
      isMarked(column) ? (
        <>
          <del>
            <CellText value={row.old?.[column.index]} />
          </del>
          {" → "}
          <ins>
            <CellText value={row.new?.[column.index]} />
          </ins>
        </>
      ) : (
        <CellText value={(row.new ?? row.old)?.[column.index]} />
      ),
  };
}
