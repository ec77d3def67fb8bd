/** Selecting, moving and dropping on the canvas. */
import type { EdgeChange, Node, NodeChange } from "@xyflow/react";
import { type DragEvent, useRef, useState } from "react";
import { type Placement, useShell } from "../shell/ui";
import { type Edit, edit, select, useDesigner } from "../store";
import { addFiles, addOperator, DRAGGED_OPERATOR } from "./actions";
import {
  CARD,
  idOf,
  kindOf,
  type Moving,
  nameOf,
  namesOf,
  nodesOf,
  pointOf,
  wireOf,
} from "./elements";
import { pointAt } from "./viewport";

export function changeSelection(changes: Iterable<NodeChange | EdgeChange>) {
  const choices = [...changes].filter((change) => change.type === "select");
  const changed = (ids: string[], areCards: boolean) => {
    const own = choices.filter(({ id }) => (kindOf(id) === "card") === areCards);
    const next = new Set(ids);
    for (const { id, selected } of own) selected ? next.add(id) : next.delete(id);
    return own.length ? [...next] : null;
  };
  const marks = changed(useShell.getState().marks, false);
  if (marks) useShell.setState({ marks });
  const cards = useDesigner.getState().selection.map((name) => idOf("card", name));
  const chosen = changed(cards, true);
  if (chosen) void select(...namesOf("card", chosen));
}

/** Things follow the pointer at once, and are saved where they are let go. */
export function useMoving() {
  const [moving, setMoving] = useState<Moving>({});
  const latest = useRef(moving);
  const show = (next: Moving) => {
    latest.current = next;
    setMoving(next);
  };

  async function onChanges(changes: Iterable<NodeChange>) {
    const next = { ...latest.current };
    let isChanged = false;
    let isOver = false;
    for (const change of changes) {
      if (change.type === "position") {
        if (change.position) move(next, change.id, change.position);
        isOver ||= change.dragging === false;
      } else if (change.type === "dimensions" && change.resizing !== undefined) {
        next[change.id] = { ...next[change.id], ...change.dimensions };
        isOver ||= !change.resizing;
      } else continue;
      isChanged = true;
    }
    if (!isChanged) return;
    show(next);
    if (!isOver) return;
    await edit(savedMoves(next), { merge: `move ${Object.keys(next)}` });
    if (latest.current === next) show({});
  }

  return { moving, onChanges };
}

function move(moving: Moving, id: string, to: Node["position"]) {
  if (kindOf(id) !== "frame") {
    moving[id] = { ...moving[id], ...to };
    return;
  }
  const flow = useDesigner.getState();
  const from = nodesOf(flow, [], {}).find((node) => node.id === id)?.position ?? to;
  for (const name of flow.groups[nameOf(id)]?.nodes ?? []) {
    const at = flow.cards[name]?.position;
    if (at) moving[idOf("card", name)] = { x: at[0] + to.x - from.x, y: at[1] + to.y - from.y };
  }
}

function savedMoves(moving: Moving): Edit[] {
  const positions: Record<string, [number, number]> = {};
  const notes: Edit[] = [];
  for (const [id, { x, y, width, height }] of Object.entries(moving)) {
    const at = x === undefined || y === undefined ? undefined : pointOf({ x, y });
    const size = width && height ? pointOf({ x: width, y: height }) : undefined;
    if (kindOf(id) === "note") notes.push({ op: "set_note", note: nameOf(id), at, size });
    else if (at) positions[nameOf(id)] = at;
  }
  return [{ op: "move_nodes", positions }, ...notes];
}

const TAKES_A_DROP = ".react-flow__edge, .react-flow__node-card";
let dropTarget: Element | null = null;

function markDropTarget(element: Element | null) {
  dropTarget?.removeAttribute("data-drop");
  dropTarget = element;
  dropTarget?.setAttribute("data-drop", "");
}

const targetOf = ({ clientX, clientY }: DragEvent) =>
  document
    .elementsFromPoint(clientX, clientY)
    .map((element) => element.closest(TAKES_A_DROP))
    .find(Boolean) ?? null;

/** A file becomes a source. An operator goes after the card, or into the wire, that it lands on. */
export function useDropping() {
  const [holdsFiles, setHoldsFiles] = useState(false);
  const end = () => {
    setHoldsFiles(false);
    markDropTarget(null);
  };
  const handlers = {
    onDragOver(event: DragEvent) {
      const { types } = event.dataTransfer;
      if (types.includes("Files")) setHoldsFiles(true);
      else if (types.includes(DRAGGED_OPERATOR)) markDropTarget(targetOf(event));
      else return;
      event.preventDefault();
    },
    onDragLeave({ currentTarget, relatedTarget }: DragEvent) {
      if (!currentTarget.contains(relatedTarget as Element)) end();
    },
    onDrop(event: DragEvent) {
      event.preventDefault();
      end();
      const [x, y] = pointAt(event.clientX, event.clientY);
      const here: Placement = { at: [x - CARD.width / 2, y - CARD.height / 2] };
      const type = event.dataTransfer.getData(DRAGGED_OPERATOR);
      const id = targetOf(event)?.getAttribute("data-id");
      if (!type) void addFiles([...event.dataTransfer.files], here.at);
      else if (!id) void addOperator(type, here);
      else
        void addOperator(
          type,
          kindOf(id) === "wire" ? { onto: wireOf(id) } : { after: [nameOf(id)] },
        );
    },
  };
  return { holdsFiles, handlers };
}
