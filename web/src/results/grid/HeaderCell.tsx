// biome-ignore-all lint/a11y/useSemanticElements: a table element cannot leave out columns
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid has the focus for all its cells

import { IconArrowNarrowDown, IconArrowNarrowUp, IconChevronDown } from "@tabler/icons-react";
import { type PointerEvent, type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { KindIcon } from "../../forms/KindIcon";
import { drag } from "./drag";
import type { PlacedColumn } from "./GridRow";
import classes from "./grid.module.css";
import { isNumber } from "./model";

interface Props {
  id: string;
  column: PlacedColumn;
  isSelected: boolean;
  hasFocus: boolean;
  isDragged: boolean;
  /** Given while the column is being renamed. It gets null if that is given up. */
  onRenamed?: (name: string | null) => void;
  onMenu: () => void;
  onResize: (width?: number) => void;
  children: ReactNode;
}

export function HeaderCell(props: Props) {
  const { column, onRenamed, onMenu, onResize } = props;
  const SortIcon = column.sorted === "descending" ? IconArrowNarrowDown : IconArrowNarrowUp;

  function startResizing(event: PointerEvent) {
    event.stopPropagation();
    drag((now) => onResize(column.width + now.clientX - event.clientX));
  }

  return (
    <div
      role="columnheader"
      id={props.id}
      aria-label={column.name}
      aria-description={column.kind}
      aria-colindex={column.col + 2}
      aria-selected={props.isSelected}
      aria-sort={column.sorted}
      className={classes.heading}
      style={{ width: column.width }}
      data-number={isNumber(column.kind) || undefined}
      data-tint={column.tint}
      data-focus={props.hasFocus || undefined}
      data-dragged={props.isDragged || undefined}
    >
      <div className={classes.title} title={`${column.name} (${column.kind})`}>
        <KindIcon kind={column.kind} />
        {onRenamed ? (
          <NameInput name={column.name} onDone={onRenamed} />
        ) : (
          <span className={classes.name}>{column.name}</span>
        )}
        {column.sorted && <SortIcon size={14} className={classes.sorted} />}
        {!onRenamed && (
          <button
            type="button"
            tabIndex={-1}
            aria-label={`Change ${column.name}`}
            className={classes.menuButton}
            onClick={onMenu}
            onPointerDown={(event) => event.stopPropagation()}
            onDoubleClick={(event) => event.stopPropagation()}
          >
            <IconChevronDown size={13} />
          </button>
        )}
      </div>
      {props.children}
      <div
        aria-hidden
        className={classes.resizer}
        onPointerDown={startResizing}
        onDoubleClick={(event) => {
          event.stopPropagation();
          onResize();
        }}
      />
    </div>
  );
}

function NameInput({ name, onDone }: { name: string; onDone: (name: string | null) => void }) {
  const [text, setText] = useState(name);
  const [isGivenUp, setGivenUp] = useState(false);
  return (
    <input
      // biome-ignore lint/a11y/noAutofocus: it appears because the user asked to rename
      autoFocus
      aria-label={`New name for ${name}`}
      className={classes.nameInput}
      value={text}
      onChange={(event) => setText(event.target.value)}
      onFocus={(event) => event.target.select()}
      onBlur={() => onDone(isGivenUp || !text.trim() || text === name ? null : text.trim())}
      onPointerDown={(event) => event.stopPropagation()}
      onDoubleClick={(event) => event.stopPropagation()}
      onKeyDown={(event) => {
        event.stopPropagation();
        if (event.key === "Escape") flushSync(() => setGivenUp(true));
        if (event.key === "Escape" || event.key === "Enter") {
          event.currentTarget.closest<HTMLElement>("[role=grid]")?.focus();
        }
      }}
    />
  );
}
