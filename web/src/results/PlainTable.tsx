/** A few rows in a real table, for traces and comparisons. */

import type { ReactNode } from "react";
import { KindIcon } from "../forms/KindIcon";
import type { Column } from "../store";
import { plural } from "../words";
import { isNumber } from "./grid/model";
import classes from "./plain.module.css";

const MOST_COLUMNS = 80;

export interface PlainColumn extends Column {
  /** Its place in a row's values. */
  index: number;
  note?: string;
}

export interface PlainRow {
  heading?: ReactNode;
  tone?: string;
  cell: (column: PlainColumn) => ReactNode;
  isMarked?: (column: PlainColumn) => boolean;
}

interface Props {
  label: string;
  /** The title of the rows' headings, if they have any. */
  corner?: string;
  columns: PlainColumn[];
  rows: PlainRow[];
}

export const placed = (columns: Column[]) => columns.map((column, index) => ({ ...column, index }));

export function PlainTable({ label, corner, columns, rows }: Props) {
  const shown = columns.slice(0, MOST_COLUMNS);
  const more = columns.length - shown.length;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className={classes.scroller} aria-label={label} tabIndex={0}>
      <table className={classes.table}>
        <thead>
          <tr>
            {corner && <th className={classes.corner}>{corner}</th>}
            {shown.map(({ name, kind, note }) => (
              <th key={name} title={`${name} (${kind})`} data-number={isNumber(kind) || undefined}>
                <span className={classes.title}>
                  <KindIcon kind={kind} />
                  {name}
                  {note && <small>{note}</small>}
                </span>
              </th>
            ))}
            <td className={classes.rest}>{more > 0 && plural(more, "more column")}</td>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ heading, tone, cell, isMarked }, place) => (
            <tr key={place} data-tone={tone}>
              {corner && <th scope="row">{heading}</th>}
              {shown.map((column) => (
                <td
                  key={column.name}
                  data-number={isNumber(column.kind) || undefined}
                  data-marked={isMarked?.(column) || undefined}
                >
                  {cell(column)}
                </td>
              ))}
              <td className={classes.rest} />
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
