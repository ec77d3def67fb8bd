import type { KeyboardEvent, PointerEvent } from "react";

interface Props {
  label: string;
  /** The side of its parent that the pane lies against. */
  side: "right" | "bottom";
  /** The pane's share of its parent, in percent. */
  share: number;
  range: [least: number, most: number];
  onChange: (share: number) => void;
}

const STEPS: Record<string, number> = { ArrowUp: 2, ArrowLeft: 2, ArrowDown: -2, ArrowRight: -2 };

export function Splitter({ label, side, share, range: [least, most], onChange }: Props) {
  const change = (wanted: number) => onChange(Math.min(most, Math.max(least, wanted)));

  function drag({ currentTarget, pointerId, clientX, clientY }: PointerEvent<HTMLElement>) {
    const box = currentTarget.parentElement?.getBoundingClientRect();
    if (!box || !currentTarget.hasPointerCapture(pointerId)) return;
    const part =
      side === "right" ? (box.right - clientX) / box.width : (box.bottom - clientY) / box.height;
    change(part * 100);
  }

  function step(event: KeyboardEvent) {
    const by = STEPS[event.key];
    if (by) change(share + by);
  }

  return (
    <hr
      className="splitter"
      aria-label={label}
      aria-orientation={side === "right" ? "vertical" : "horizontal"}
      aria-valuenow={Math.round(share)}
      aria-valuemin={least}
      aria-valuemax={most}
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={drag}
      onKeyDown={step}
    />
  );
}
