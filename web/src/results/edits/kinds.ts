import {
  IconArrowsHorizontal,
  IconArrowsSort,
  IconCircleOff,
  IconColumnInsertRight,
  IconColumnRemove,
  IconCopyOff,
  IconCursorText,
  IconEyeOff,
  IconFilter,
  IconTransform,
} from "@tabler/icons-react";
import type { Change } from "./pending";

/** How each kind of change is named and drawn. */
export const KINDS: Record<Change["kind"], { title: string; Icon: typeof IconFilter }> = {
  insert: { title: "Insert column", Icon: IconColumnInsertRight },
  type: { title: "Change type", Icon: IconTransform },
  rename: { title: "Rename", Icon: IconCursorText },
  hide: { title: "Hide", Icon: IconEyeOff },
  remove: { title: "Remove", Icon: IconColumnRemove },
  move: { title: "Move", Icon: IconArrowsHorizontal },
  remove_nulls: { title: "Remove nulls", Icon: IconCircleOff },
  filter: { title: "Filter rows", Icon: IconFilter },
  sort: { title: "Sort rows", Icon: IconArrowsSort },
  unique: { title: "Remove duplicates", Icon: IconCopyOff },
};

export const hasEditor = (change: Change) => !["hide", "remove", "move"].includes(change.kind);
