import { TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type HTMLAttributes, memo, type ReactNode, useMemo, useRef, useState } from "react";
import { useVocabulary } from "./host";
import { KindIcon } from "./KindIcon";
import type { Column } from "./values";
import "./tables.css";

const ROW_HEIGHT = 28;
const MOST_WITHOUT_SEARCH = 8;

interface Props {
  label: string;
  columns: Column[];
  /** Given the columns that the search leaves. */
  header: (found: Column[]) => ReactNode;
  row: (column: Column, index: number) => ReactNode;
  rowProps?: (
    column: Column,
    index: number,
  ) => HTMLAttributes<HTMLElement> & { "data-state"?: string };
}

/** A row for each column, however many there are: only those in view are drawn. */
export function ColumnTable({ label, columns, header, row, rowProps }: Props) {
  const [search, setSearch] = useState("");
  const scroller = useRef<HTMLDivElement>(null);
  const found = useMemo(
    () =>
      [...columns.entries()].filter(([, { name }]) =>
        name.toLowerCase().includes(search.toLowerCase()),
      ),
    [columns, search],
  );
  const heading = useMemo(() => header(found.map(([, column]) => column)), [header, found]);
  const virtual = useVirtualizer({
    count: found.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  return (
    <fieldset className="column-table" aria-label={label}>
      {(columns.length > MOST_WITHOUT_SEARCH || search) && (
        <TextInput
          variant="unstyled"
          aria-label="Find a column"
          placeholder="Find a column"
          leftSection={<IconSearch size={13} />}
          value={search}
          onChange={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      <div className="column-row column-header">{heading}</div>
      <div className="column-rows" ref={scroller}>
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map((item) => {
            const [index, column] = found[item.index] as [number, Column];
            return <Row key={column.name} top={item.start} {...{ column, index, row, rowProps }} />;
          })}
        </div>
        {!found.length && (
          <p className="form-empty">{search ? "No column has this name" : "No columns yet"}</p>
        )}
      </div>
    </fieldset>
  );
}

type RowProps = Pick<Props, "row" | "rowProps"> & { column: Column; index: number; top: number };

// Scrolling draws only the rows that come into view.
const Row = memo(function Row({ column, index, top, row, rowProps }: RowProps) {
  return (
    <div className="column-row" style={{ top }} {...rowProps?.(column, index)}>
      {row(column, index)}
    </div>
  );
});

interface KindProps {
  column: Column;
  /** The type that the settings give it, if any. */
  declared: string;
  onChange: (kind: string | undefined) => void;
  disabled?: boolean;
}

export function KindSelect({ column, declared, onChange, disabled }: KindProps) {
  const kinds = useVocabulary()?.kinds ?? [];
  const own = kinds.find(({ value }) => value === column.kind)?.label ?? column.kind;
  return (
    <span className="column-kind" data-set={Boolean(declared) || undefined}>
      <KindIcon kind={declared || column.kind} size={14} />
      <select
        aria-label={`Type of ${column.name}`}
        disabled={disabled}
        value={declared}
        onChange={(event) => onChange(event.currentTarget.value || undefined)}
      >
        <option value="">{declared ? `As found: ${own}` : own}</option>
        <optgroup label="Set to">
          {kinds.map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </optgroup>
      </select>
    </span>
  );
}

/** The columns, after any that the settings name but the input no longer has. */
export function withMissing(columns: Column[], named: string[]): Column[] {
  const known = new Set(columns.map(({ name }) => name));
  const missing = [...new Set(named)].filter((name) => !known.has(name));
  return [...missing.map((name) => ({ name, kind: columns.length ? MISSING : "" })), ...columns];
}

export const MISSING = "Missing";
