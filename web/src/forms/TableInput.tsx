import { useVirtualizer } from "@tanstack/react-virtual";
import { type ClipboardEvent, type KeyboardEvent, useRef, useState } from "react";
import { messageOf } from "../words";
import { readPasted } from "./host";
import { AddButton, NameInput, Problems, RemoveButton, useFocusLater } from "./parts";
import type { Problem } from "./values";
import "./tables.css";

type Row = (string | null)[];

interface Props {
  columns: string[];
  rows: Row[];
  problems: Problem[];
  onChange: (columns: string[], rows: Row[]) => void;
}

const ROW_HEIGHT = 27;
const HEADER = -1;

function named(columns: string[], width: number): string[] {
  const names = Array.from(
    { length: Math.max(width, columns.length) },
    (_, index) => columns[index] ?? "",
  );
  for (const [index, name] of names.entries()) {
    for (let count = index + 1; !names[index]; count++) {
      if (!name && !names.includes(`Column ${count}`)) names[index] = `Column ${count}`;
    }
  }
  return names;
}

/** A small grid to type in, or to paste a spreadsheet's cells into. A blank row waits at its end. */
export function TableInput({ columns: given, rows, problems, onChange }: Props) {
  const columns = given.length ? given : named([], 2);
  const [box, focusLater] = useFocusLater<HTMLDivElement>();
  const [refusal, setRefusal] = useState<Problem[]>([]);
  const scroller = useRef<HTMLDivElement>(null);
  const virtual = useVirtualizer({
    count: rows.length + 1,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  });

  const put = (top: number, left: number, cells: Row[]) => {
    const [header, body] = top === HEADER ? [cells[0] ?? [], cells.slice(1)] : [[], cells];
    const first = Math.max(top, 0);
    const width = left + (cells[0]?.length ?? 0);
    const names = named(
      named(columns, width).map((name, x) => header[x - left] ?? name),
      width,
    );
    const next = Array.from({ length: Math.max(rows.length, first + body.length) }, (_, y) =>
      names.map((_name, x) => {
        const cell = body[y - first]?.[x - left];
        return cell === undefined ? (rows[y]?.[x] ?? null) : cell;
      }),
    );
    onChange(names, next);
  };
  const cell = (y: number, x: number) => ({
    "data-cell": `${y},${x}`,
    onPaste: async (event: ClipboardEvent<HTMLInputElement>) => {
      const text = event.clipboardData.getData("text/plain");
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      try {
        // The first paste into an empty table brings its own header.
        put(given.length ? y : HEADER, given.length ? x : 0, await readPasted(text));
        setRefusal([]);
      } catch (error) {
        setRefusal([{ message: messageOf(error) }]);
      }
    },
    onKeyDownCapture: (event: KeyboardEvent) => {
      const step = { ArrowUp: -1, ArrowDown: 1, Enter: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      focusLater(`[data-cell="${y + step},${x}"]`);
    },
  });

  return (
    <div className="form-rows" ref={box}>
      <div
        className="form-grid"
        ref={scroller}
        style={{ "--columns": columns.length } as React.CSSProperties}
      >
        <div className="form-grid-row form-grid-head">
          {columns.map((name, x) => (
            <div key={x}>
              <NameInput
                {...cell(HEADER, x)}
                variant="unstyled"
                aria-label={`Name of column ${x + 1}`}
                value={name}
                onCommit={(next) => onChange(named(columns.with(x, next), 0), rows)}
              />
              {columns.length > 1 && (
                <RemoveButton
                  what={`column ${name}`}
                  onClick={() =>
                    onChange(
                      columns.toSpliced(x, 1),
                      rows.map((row) => row.toSpliced(x, 1)),
                    )
                  }
                />
              )}
            </div>
          ))}
        </div>
        <div style={{ height: virtual.getTotalSize(), position: "relative" }}>
          {virtual.getVirtualItems().map(({ index: y, start }) => (
            <div key={y} className="form-grid-row" style={{ position: "absolute", top: start }}>
              {columns.map((name, x) => (
                <input
                  key={x}
                  {...cell(y, x)}
                  aria-label={`${name}, row ${y + 1}`}
                  spellCheck={false}
                  value={rows[y]?.[x] ?? ""}
                  onChange={(event) => put(y, x, [[event.currentTarget.value || null]])}
                />
              ))}
              {y < rows.length && (
                <RemoveButton
                  what={`row ${y + 1}`}
                  onClick={() => onChange(columns, rows.toSpliced(y, 1))}
                />
              )}
            </div>
          ))}
        </div>
      </div>
      <div className="form-line">
        <AddButton
          onClick={() => {
            onChange(
              named(columns, columns.length + 1),
              rows.map((row) => [...row, null]),
            );
            focusLater(`[data-cell="${HEADER},${columns.length}"]`);
          }}
        >
          Add column
        </AddButton>
        <span className="form-aside">Type, or paste from a spreadsheet</span>
      </div>
      <Problems problems={[...refusal, ...(given.length ? problems : [])]} />
    </div>
  );
}
