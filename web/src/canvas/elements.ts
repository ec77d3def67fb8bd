/** The flow as React Flow's nodes and edges. */
import { type Edge, type Node, Position, type XYPosition } from "@xyflow/react";
import type { Point, Wire } from "../shell/ui";
import { type Card, type Designer, type Marking, splitPort } from "../store";
import { spoken } from "../words";

// The server lays cards out for this size.
export const CARD = { width: 176, height: 80 };
export const NOTE_SIZE: Point = [220, 110];
const FRAME = { around: 18, above: 38 };
const HANDLE = 10;

export type Kind = "card" | "note" | "frame" | "wire";
/** How a long wire avoids cards: below its row, or along the row of its start or of its end. */
export type Detour = "below" | "start" | "end" | null;
export type WireEdge = Edge<{ wire: Wire; label: string; detour: Detour }>;
/** Where things are while they are being dragged or resized, by id. */
export type Moving = Record<string, Partial<XYPosition & { width: number; height: number }>>;

export const idOf = (kind: Kind, name: string) => `${kind}:${name}`;
export const kindOf = (id: string) => id.slice(0, id.indexOf(":")) as Kind;
export const nameOf = (id: string) => id.slice(id.indexOf(":") + 1);
export const namesOf = (kind: Kind, ids: string[]) =>
  ids.filter((id) => kindOf(id) === kind).map(nameOf);
export const wireOf = (id: string): Wire => JSON.parse(decodeURIComponent(nameOf(id)));
export const pointOf = ({ x, y }: XYPosition): Point => [Math.round(x), Math.round(y)];

/** Inputs are at the left, the main output at the right, and the other ports underneath. */
export function handlesOf({ slots, ports }: Card) {
  const inputs = slots.map(({ name }, index) => ({
    id: `in:${name}`,
    type: "target" as const,
    position: Position.Left,
    x: 0,
    y: CARD.height / 2 + (index - (slots.length - 1) / 2) * 26,
  }));
  const outputs = ports.map((port, index) => ({
    id: `out:${port}`,
    type: "source" as const,
    position: port ? Position.Bottom : Position.Right,
    x: port ? CARD.width - 26 * (ports.length - index) : CARD.width,
    y: port ? CARD.height : CARD.height / 2,
  }));
  return [...inputs, ...outputs];
}

type Drawn = Pick<Designer, "cards" | "notes" | "groups" | "selection">;

export function nodesOf(flow: Drawn, marks: string[], moving: Moving): Node[] {
  const chosen = new Set([...marks, ...flow.selection.map((name) => idOf("card", name))]);

  function placed(kind: Kind, name: string, [left = 0, top = 0]: number[], size: number[]) {
    const id = idOf(kind, name);
    const { x = left, y = top, width = size[0] ?? 0, height = size[1] ?? 0 } = moving[id] ?? {};
    const box = { position: { x, y }, width, height, measured: { width, height } };
    return { id, type: kind, data: { name }, selected: chosen.has(id), ...box };
  }

  const cards = new Map(
    Object.values(flow.cards).map((card) => [
      card.name,
      {
        ...placed("card", card.name, card.position, [CARD.width, CARD.height]),
        ariaLabel: `${card.label ?? card.name}, ${spoken(card.type)}`,
        handles: handlesOf(card).map((handle) => ({
          ...handle,
          x: handle.x - HANDLE / 2,
          y: handle.y - HANDLE / 2,
          width: HANDLE,
          height: HANDLE,
        })),
      },
    ]),
  );
  const frames = Object.entries(flow.groups).flatMap(([name, group]) => {
    const inside = group.nodes.flatMap((node) => cards.get(node)?.position ?? []);
    if (!inside.length) return [];
    const [xs, ys] = [inside.map(({ x }) => x), inside.map(({ y }) => y)];
    const [left, top] = [Math.min(...xs) - FRAME.around, Math.min(...ys) - FRAME.above];
    const right = Math.max(...xs) + CARD.width + FRAME.around;
    const bottom = Math.max(...ys) + CARD.height + FRAME.around;
    return {
      ...placed("frame", name, [left, top], [right - left, bottom - top]),
      ariaLabel: `Group: ${group.label}`,
      zIndex: -1,
      style: { pointerEvents: "none" as const },
    };
  });
  const notes = Object.entries(flow.notes).map(([name, note]) => ({
    ...placed("note", name, note.at, note.size ?? NOTE_SIZE),
    ariaLabel: "Note",
  }));
  return [...frames, ...notes, ...cards.values()];
}

function detourOf(cards: Designer["cards"], from: string, to: string): Detour {
  const [left = 0, top = 0] = cards[from]?.position ?? [];
  const [right = 0, otherTop = 0] = cards[to]?.position ?? [];
  if (right - left < 2 * CARD.width) return null;
  const areLevel = (y: number, other: number) => Math.abs(y - other) < CARD.height / 2;
  const isTaken = (row: number) =>
    Object.values(cards).some(({ position: [x, y] }) => x > left && x < right && areLevel(y, row));
  const [isStartTaken, isEndTaken] = [isTaken(top), isTaken(otherTop)];
  if (isStartTaken && isEndTaken) return areLevel(top, otherTop) ? "below" : null;
  return isStartTaken ? "end" : isEndTaken ? "start" : null;
}

function isMarked({ nodes, wires }: Marking, wire: Wire) {
  return wires
    ? wires.some(([source, node]) => source === wire.source && node === wire.node)
    : [splitPort(wire.source)[0], wire.node].every((node) => Object.hasOwn(nodes, node));
}

export function edgesOf(
  cards: Designer["cards"],
  marks: string[],
  marking: Marking | null,
): WireEdge[] {
  const edges = Object.values(cards)
    .flatMap((card) => card.inputs)
    .flatMap((wire) => {
      const [from, port] = splitPort(wire.source);
      if (!cards[from]?.ports?.includes(port)) return [];
      const id = idOf("wire", encodeURIComponent(JSON.stringify(wire)));
      return {
        id,
        type: "wire",
        source: idOf("card", from),
        sourceHandle: `out:${port}`,
        target: idOf("card", wire.node),
        targetHandle: `in:${wire.slot}`,
        selected: marks.includes(id),
        className: marking ? (isMarked(marking, wire) ? "lit" : "faded") : undefined,
        ariaLabel: `Wire from ${wire.source} to ${wire.node}`,
        data: {
          wire,
          label: port && spoken(port),
          detour: detourOf(cards, from, wire.node),
        },
      };
    });
  return [...new Map(edges.map((edge) => [edge.id, edge])).values()];
}
