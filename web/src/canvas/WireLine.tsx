import { IconPlus, IconX } from "@tabler/icons-react";
import { BaseEdge, type EdgeProps, EdgeToolbar, getBezierPath, Position } from "@xyflow/react";
import { memo, useState } from "react";
import { openDialog } from "../shell/ui";
import { edit } from "../store";
import { may } from "../team/session";
import type { WireEdge } from "./elements";

const DIP = 60;

function pathOf(ends: EdgeProps<WireEdge>): [path: string, x: number, y: number, ...unknown[]] {
  const { sourceX: x1, sourceY: y1, targetX: x2, targetY: y2 } = ends;
  const detour = ends.data?.detour;
  if (ends.sourcePosition !== Position.Right || !detour) return getBezierPath(ends);
  const y = { below: y1 + DIP, start: y1, end: y2 }[detour];
  const out = `M${x1},${y1} C${x1 + 28},${y1} ${x1 + 8},${y} ${x1 + 48},${y}`;
  return [`${out} H${x2 - 48} C${x2 - 8},${y} ${x2 - 28},${y2} ${x2},${y2}`, (x1 + x2) / 2, y];
}

export const WireLine = memo(function WireLine(props: EdgeProps<WireEdge>) {
  const [isHovered, setIsHovered] = useState(false);
  const [path, x, y] = pathOf(props);
  if (!props.data) return null;
  const { wire, label } = props.data;
  return (
    <g
      onPointerEnter={(event) => setIsHovered(!event.buttons)}
      onPointerLeave={() => setIsHovered(false)}
    >
      <BaseEdge path={path} interactionWidth={28} />
      {label && (
        <text className="wire-label" x={props.sourceX - 5} y={props.sourceY + 14}>
          {label}
        </text>
      )}
      {(isHovered || props.selected) && may("editor") && (
        <EdgeToolbar edgeId={props.id} x={x} y={y} isVisible className="wire-tools nopan">
          <button
            type="button"
            aria-label="Insert an operator"
            title="Insert an operator"
            onClick={() => openDialog({ kind: "operators", placement: { onto: wire } })}
          >
            <IconPlus size={13} stroke={2.4} aria-hidden />
          </button>
          <button
            type="button"
            aria-label="Remove the wire"
            title="Remove the wire"
            onClick={() => edit({ op: "disconnect", ...wire })}
          >
            <IconX size={13} stroke={2.4} aria-hidden />
          </button>
        </EdgeToolbar>
      )}
    </g>
  );
});
