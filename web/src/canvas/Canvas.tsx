import "@xyflow/react/dist/base.css";
import "./canvas.css";

import { Button, Loader } from "@mantine/core";
import { IconFileUpload } from "@tabler/icons-react";
import {
  Background,
  type Connection,
  type Node,
  type OnConnectEnd,
  ReactFlow,
  type Viewport,
} from "@xyflow/react";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { RunStatus } from "../run/RunStatus";
import { CommandButton } from "../shell/CommandItem";
import { commands } from "../shell/commands";
import { Message } from "../shell/Message";
import { openDialog, useShell } from "../shell/ui";
import { edit, joinPort, useDesigner } from "../store";
import { kept } from "../store/mapping";
import { may } from "../team/session";
import { CardNode } from "./CardNode";
import { ContextMenu, useContextMenu } from "./ContextMenu";
import { CARD, edgesOf, kindOf, nameOf, nodesOf, type WireEdge } from "./elements";
import { changeSelection, useDropping, useMoving } from "./gestures";
import { FrameNode, NoteNode } from "./Marks";
import { attach, firstView, LEAST_ZOOM, pointAt } from "./viewport";
import { WireLine } from "./WireLine";

const NODE_TYPES = { card: CardNode, note: NoteNode, frame: FrameNode };
const EDGE_TYPES = { wire: WireLine };
const ADDING_KEYS = ["Shift", "Control", "Meta"];
const GRID: [number, number] = [8, 8];
// Above this many, only the nodes in view are drawn. Below it, Tab reaches them all.
const MANY_NODES = 60;

export function Canvas() {
  const isEmpty = useDesigner((state) => !Object.keys({ ...state.cards, ...state.notes }).length);
  const uploading = useShell((shell) => shell.uploading);
  const { holdsFiles, handlers } = useDropping();
  const menu = useContextMenu();
  const [view, setView] = useState<Viewport>();
  useLayoutEffect(() => setView(firstView()), []);

  return (
    <section
      className="canvas"
      aria-label="Canvas"
      {...(may("editor") && handlers)}
      onContextMenu={menu.open}
    >
      {view && <Drawing firstView={view} />}
      {isEmpty && !uploading && may("editor") && <Welcome />}
      <div className="canvas-tools" role="toolbar" aria-label="Canvas tools">
        <CommandButton command={commands.zoomOut} />
        <CommandButton command={commands.zoomIn} />
        <CommandButton command={commands.fit} />
        <CommandButton command={commands.arrange} />
        <CommandButton command={commands.addNote} />
        <CommandButton command={commands.addFile} />
        <CommandButton command={commands.results} />
      </div>
      {holdsFiles && <div className="canvas-drop">Drop to add a source</div>}
      {uploading && (
        <div className="canvas-busy" role="status">
          <Loader size={14} /> Copying {uploading} into the project
        </div>
      )}
      <RunStatus />
      {menu.place && <ContextMenu place={menu.place} onClose={menu.close} />}
    </section>
  );
}

function Welcome() {
  const actions = (
    <>
      <Button onClick={commands.addFile.run}>Choose a file</Button>
      <Button variant="default" onClick={commands.add.run}>
        Add an operator
      </Button>
    </>
  );
  return (
    <div className="canvas-welcome">
      <Message icon={IconFileUpload} title="Drop a file here to start" actions={actions}>
        CSV, Excel, Parquet or JSON. Its rows appear below at once.
      </Message>
    </div>
  );
}

/** The same objects as last time for the elements that have not changed, so they are not redrawn. */
function useUnchanged<Element extends { id: string }>(elements: Element[]): Element[] {
  const last = useRef(new Map<string, Element>());
  return useMemo(() => {
    last.current = new Map(elements.map((one) => [one.id, kept(last.current.get(one.id), one)]));
    return [...last.current.values()];
  }, [elements]);
}

function Drawing({ firstView }: { firstView: Viewport }) {
  const flow = useDesigner(
    useShallow(({ cards, notes, groups, selection }) => ({ cards, notes, groups, selection })),
  );
  const marking = useDesigner((state) => state.marking);
  const marks = useShell((shell) => shell.marks);
  const { moving, onChanges } = useMoving();
  const nodes = useUnchanged(useMemo(() => nodesOf(flow, marks, moving), [flow, marks, moving]));
  const edges = useUnchanged(
    useMemo(() => edgesOf(flow.cards, marks, marking), [flow.cards, marks, marking]),
  );

  return (
    <ReactFlow<Node, WireEdge>
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      defaultViewport={firstView}
      minZoom={LEAST_ZOOM}
      maxZoom={1.75}
      onlyRenderVisibleElements={nodes.length > MANY_NODES}
      nodesDraggable={may("editor")}
      nodesConnectable={may("editor")}
      snapToGrid
      snapGrid={GRID}
      deleteKeyCode={null}
      panActivationKeyCode={null}
      multiSelectionKeyCode={ADDING_KEYS}
      elevateNodesOnSelect={false}
      zoomOnDoubleClick={false}
      connectOnClick={false}
      connectionRadius={32}
      nodeDragThreshold={3}
      onInit={attach}
      onNodesChange={(changes) => {
        changeSelection(changes);
        void onChanges(changes);
      }}
      onEdgesChange={changeSelection}
      onNodeClick={showResults}
      onNodeDoubleClick={showSettings}
      onConnect={connect}
      onConnectEnd={finishWire}
    >
      <Background gap={16} size={1.2} />
    </ReactFlow>
  );
}

function showResults(_: unknown, { id }: Node) {
  if (kindOf(id) === "card") useDesigner.setState({ areResultsOpen: true });
}

function showSettings(_: unknown, { id }: Node) {
  if (kindOf(id) === "card") useDesigner.setState({ side: "settings" });
  else if (may("editor")) useShell.setState({ typingIn: id });
}

function connect({ source, sourceHandle, target, targetHandle }: Connection) {
  const port = joinPort(nameOf(source), nameOf(sourceHandle ?? ""));
  void edit({
    op: "connect",
    source: port,
    node: nameOf(target),
    slot: nameOf(targetHandle ?? ""),
  });
}

/** A wire let go over a card takes its free input. Over nothing, it asks for a new operator. */
const finishWire: OnConnectEnd = (event, { isValid, fromHandle }) => {
  if (isValid || fromHandle?.type !== "source") return;
  const { clientX, clientY } =
    "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
  const source = joinPort(nameOf(fromHandle.nodeId), nameOf(fromHandle.id ?? ""));
  const under = document.elementFromPoint(clientX, clientY);
  const node = under?.closest("[data-card]")?.getAttribute("data-card");
  const card = useDesigner.getState().cards[node ?? ""];
  if (card) {
    const isFree = (slot: string) => !card.inputs.some((wire) => wire.slot === slot);
    const slot = card.slots.find(({ name }) => isFree(name)) ?? card.slots.at(-1);
    if (slot && card.name !== nameOf(fromHandle.nodeId)) {
      void edit({ op: "connect", source, node: card.name, slot: slot.name });
    }
  } else if (under?.closest(".canvas")) {
    const [x, y] = pointAt(clientX, clientY);
    openDialog({ kind: "operators", placement: { after: [source], at: [x, y - CARD.height / 2] } });
  }
};
