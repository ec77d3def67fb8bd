import { ActionIcon, Button } from "@mantine/core";
import { IconGripVertical } from "@tabler/icons-react";
import { type DragEvent, useRef, useState } from "react";

const ROWS_AT_FIRST = 20;

/** Dragging rows by a handle, or moving them with the arrow keys while it has the focus. */
export function useReorder(count: number, onMove: (from: number, to: number) => void) {
  const dragged = useRef<number>(undefined);
  const [over, setOver] = useState<number>();
  const row = (index: number) => ({
    "data-drop":
      over === index && dragged.current !== index
        ? (dragged.current ?? 0) < index
          ? "after"
          : "before"
        : undefined,
    onDragOver: (event: DragEvent) => {
      if (dragged.current === undefined || index >= count) return;
      event.preventDefault();
      setOver(index);
    },
    onDrop: (event: DragEvent) => {
      if (dragged.current === undefined) return;
      event.preventDefault();
      if (dragged.current !== index) onMove(dragged.current, index);
    },
  });
  const handle = (index: number, what: string) => (
    <ActionIcon
      variant="transparent"
      color="gray"
      className="form-grip"
      aria-label={`Move ${what} with the arrow keys`}
      data-grip={index}
      disabled={count < 2 || index >= count}
      draggable
      onDragStart={(event) => {
        dragged.current = index;
        event.dataTransfer.effectAllowed = "move";
        event.dataTransfer.setData("application/x-prepline-row", what);
        if (event.currentTarget.parentElement)
          event.dataTransfer.setDragImage(event.currentTarget.parentElement, 8, 12);
      }}
      onDragEnd={() => {
        dragged.current = undefined;
        setOver(undefined);
      }}
      onKeyDown={(event) => {
        const to = index + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0);
        if (to === index) return;
        event.preventDefault();
        if (to >= 0 && to < count) onMove(index, to);
      }}
    >
      <IconGripVertical size={14} />
    </ActionIcon>
  );
  return { row, handle };
}

/** Long lists open with their first rows, and as far as the first problem. */
export function useFirstRows(count: number, firstProblem: number) {
  const [limit, setLimit] = useState(ROWS_AT_FIRST);
  const shown = Math.max(limit, firstProblem + 1);
  const more = count > shown && (
    <Button variant="default" size="compact-xs" onClick={() => setLimit(shown * 4)}>
      Show more ({(count - shown).toLocaleString("en")} left)
    </Button>
  );
  return { shown, more, makeRoom: () => setLimit(Math.max(limit, count + 1)) };
}
