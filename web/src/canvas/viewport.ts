/** Moving the view. It never animates, so that nothing slides away from under the pointer. */
import { getViewportForBounds, type ReactFlowInstance, type Rect } from "@xyflow/react";
import { closeDialog, type Point } from "../shell/ui";
import { select, useDesigner } from "../store";
import { CARD, idOf, nodesOf, pointOf, type WireEdge } from "./elements";

export const LEAST_ZOOM = 0.1;
const LEAST_LEGIBLE_ZOOM = 0.7;
const MARGIN = 28;
const BELOW_FOR_TOOLS = 52;

type Instance = ReactFlowInstance<ReturnType<typeof nodesOf>[number], WireEdge>;
let flow: Instance | undefined;
export const attach = (instance: Instance) => {
  flow = instance;
};

const pane = () => document.querySelector(".canvas")?.getBoundingClientRect() ?? new DOMRect();

export function pointAt(x: number, y: number): Point {
  return pointOf(flow?.screenToFlowPosition({ x, y }) ?? { x: 0, y: 0 });
}

export function middle(): Point {
  const { left, top, width, height } = pane();
  return pointAt(left + width / 2, top + height / 2);
}

function boundsOfAll(): Rect | null {
  const nodes = nodesOf(useDesigner.getState(), [], {});
  if (!nodes.length) return null;
  const x = Math.min(...nodes.map((node) => node.position.x));
  const y = Math.min(...nodes.map((node) => node.position.y));
  const right = Math.max(...nodes.map((node) => node.position.x + (node.width ?? 0)));
  const bottom = Math.max(...nodes.map((node) => node.position.y + (node.height ?? 0)));
  return { x, y, width: right - x, height: bottom - y };
}

function fitting(bounds: Rect) {
  const { width, height } = pane();
  const padding = { x: `${MARGIN}px`, top: `${MARGIN}px`, bottom: `${BELOW_FOR_TOOLS}px` } as const;
  return getViewportForBounds(bounds, width, height, LEAST_ZOOM, 1, padding);
}

/** The whole flow if it can be read at that size, or else its start. */
export function firstView() {
  const bounds = boundsOfAll();
  if (!bounds) return { x: MARGIN, y: MARGIN, zoom: 1 };
  const whole = fitting(bounds);
  if (whole.zoom >= LEAST_LEGIBLE_ZOOM) return whole;
  const zoom = LEAST_LEGIBLE_ZOOM;
  const tops = Object.values(useDesigner.getState().cards)
    .filter(({ position }) => position[0] < bounds.x + CARD.width)
    .map(({ position }) => position[1]);
  const spare = pane().height - bounds.height * zoom;
  const top = spare > 0 || !tops.length ? bounds.y : Math.min(...tops);
  return { x: MARGIN - bounds.x * zoom, y: Math.max(MARGIN, spare / 2) - top * zoom, zoom };
}

export function fitAll() {
  const bounds = boundsOfAll();
  if (bounds) void flow?.setViewport(fitting(bounds));
}

export const zoomBy = (factor: number) => flow?.zoomTo(flow.getZoom() * factor);

/** Bring a node into view, with the rest of the flow if that stays easy to read. */
export function reveal(node: string) {
  const position = useDesigner.getState().cards[node]?.position;
  const bounds = boundsOfAll();
  if (!flow || !position || !bounds) return;
  const { x, y, zoom } = flow.getViewport();
  const shift = (start: number, size: number, room: number) =>
    Math.max(0, MARGIN - start) || Math.min(0, room - MARGIN - start - size * zoom);
  const across = shift(position[0] * zoom + x, CARD.width, pane().width);
  const down = shift(position[1] * zoom + y, CARD.height, pane().height);
  if (!across && !down) return;
  const whole = fitting(bounds);
  void flow.setViewport(whole.zoom >= 0.75 ? whole : { x: x + across, y: y + down, zoom });
}

export async function goTo(node: string) {
  closeDialog();
  if (!useDesigner.getState().cards[node] || !(await select(node))) return;
  useDesigner.setState({ side: "settings" });
  reveal(node);
  requestAnimationFrame(() => {
    const selector = `.react-flow__node[data-id="${CSS.escape(idOf("card", node))}"]`;
    if (document.activeElement?.closest("input, textarea, [aria-modal]")) return;
    document.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
  });
}
