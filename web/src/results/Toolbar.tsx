import { SegmentedControl } from "@mantine/core";
import {
  IconArrowsDiagonal,
  IconArrowsDiagonalMinimize2,
  IconGauge,
  IconGitCompare,
  IconLayoutSidebarRight,
  IconRoute,
  IconRouteAltLeft,
  IconX,
} from "@tabler/icons-react";
import { useEffect, useState } from "react";
import { IconButton } from "../shell/IconButton";
import { OperatorIcon } from "../shell/OperatorIcon";
import { type Card, closeResults, joinPort, mark, splitPort, unmark, useDesigner } from "../store";
import { Only, useSession } from "../team/session";
import { PinButton } from "../tests/pinning";
import { useAnswers } from "./answers";
import { ColumnChooser } from "./ColumnChooser";
import { startComparing, stopComparing, useComparing } from "./compare/state";
import { DownloadMenu } from "./DownloadMenu";
import { QueryProfile } from "./details/QueryProfile";
import { EditMenu } from "./edits/menus";
import { ApplyButton } from "./edits/PendingList";
import { askAboutPending, usePending } from "./edits/pending";
import classes from "./pane.module.css";
import { RowsScanned } from "./RowsScanned";
import type { Side } from "./requests";
import { SearchBox } from "./SearchBox";
import { ToolButton } from "./ToolButton";
import { startTracing, stopTracing, useTracing } from "./trace/state";
import { type Mode, showDetails, useView } from "./view";

interface Props {
  card: Card;
  mode: Mode;
  main: Side;
  canEdit: boolean;
  isExpanded: boolean;
  onExpand: (isExpanded: boolean) => void;
}

export function Toolbar(props: Props) {
  const { card, isExpanded, onExpand } = props;
  const isComparing = useComparing((state) => state.isOn);
  const isTracing = useTracing((state) => state.direction !== null) && !isComparing;
  return (
    <div className={classes.toolbar}>
      <h2 className={classes.node}>
        <OperatorIcon type={card.type} size={16} />
        <span>{card.label ?? card.name}</span>
      </h2>
      {isComparing ? <span className={classes.gap} /> : <RowTools {...props} />}
      <span className={classes.rule} />
      <Only to="runner">
        <ToolButton
          Icon={IconRouteAltLeft}
          data-wide
          aria-pressed={isTracing}
          onClick={() => (isTracing ? stopTracing() : startTracing())}
        >
          Trace
        </ToolButton>
        <ToolButton
          Icon={IconGitCompare}
          data-wide
          aria-pressed={isComparing}
          onClick={isComparing ? stopComparing : startComparing}
        >
          Compare
        </ToolButton>
        <span className={classes.rule} />
      </Only>
      <PathButton node={card.name} onShow={() => onExpand(false)} />
      <IconButton
        label={isExpanded ? "Back to the canvas" : "Expand results"}
        onClick={() => onExpand(!isExpanded)}
      >
        {isExpanded ? <IconArrowsDiagonalMinimize2 size={16} /> : <IconArrowsDiagonal size={16} />}
      </IconButton>
      <CloseButton />
    </div>
  );
}

function RowTools({ card, mode, main, canEdit }: Props) {
  const node = card.name;
  const hasRows = useAnswers((state) => Boolean(state[main].shown));
  const details = useView((state) => state.details);
  const pending = usePending((state) => state.staged.length);
  const hasDownloads = useSession((session) => session.downloads);
  const [isProfiling, setProfiling] = useState(false);
  const chooseMode = (next: string) => {
    if (next === "both") stopTracing();
    useView.setState({ mode: next as Mode });
  };
  return (
    <>
      {card.inputs.length > 0 && (
        <SegmentedControl
          aria-label="Sides shown"
          className={classes.modes}
          transitionDuration={0}
          value={mode}
          data={[
            { value: "input", label: "Input" },
            { value: "output", label: "Output" },
            { value: "both", label: "Both" },
          ]}
          onChange={chooseMode}
        />
      )}
      <Only to="editor">
        <RowsScanned node={node} />
      </Only>
      <span className={classes.gap} />
      {pending > 0 && details !== "changes" && <ApplyButton size="compact-xs" />}
      <SearchBox key={node} side={main} node={node} />
      {canEdit && main === "output" && <EditMenu isDisabled={!hasRows} />}
      <ColumnChooser side={main} node={node} />
      {hasDownloads && <DownloadMenu side={main} node={node} />}
      <PinButton side={main} />
      <Only to="runner">
        <ToolButton Icon={IconGauge} disabled={!hasRows} onClick={() => setProfiling(true)}>
          Performance
        </ToolButton>
      </Only>
      <ToolButton
        Icon={IconLayoutSidebarRight}
        aria-pressed={details !== null}
        onClick={() => showDetails(details ? null : pending ? "changes" : "profile")}
      >
        Details
      </ToolButton>
      {isProfiling && <QueryProfile side={main} node={node} onClose={() => setProfiling(false)} />}
    </>
  );
}

export function CloseButton() {
  return (
    <IconButton
      label="Close results"
      onClick={async () => (await askAboutPending()) && closeResults()}
    >
      <IconX size={16} />
    </IconButton>
  );
}

function PathButton({ node, onShow }: { node: string; onShow: () => void }) {
  const isOn = useDesigner((state) => state.marking?.by === "path");
  const cards = useDesigner((state) => state.cards);
  const port = usePending((state) => state.port);
  useEffect(() => {
    if (!isOn) return;
    const names = downstream(cards, joinPort(node, port));
    mark({ by: "path", nodes: Object.fromEntries(names.map((name) => [name, {}])) });
  }, [isOn, cards, node, port]);
  useEffect(() => () => unmark("path"), []);
  const toggle = () => {
    if (isOn) unmark("path");
    else mark({ by: "path", nodes: { [node]: {} } });
    onShow();
  };
  return (
    <IconButton
      label="Highlight the path downstream"
      className={classes.tool}
      aria-pressed={isOn}
      onClick={toggle}
    >
      <IconRoute size={16} />
    </IconButton>
  );
}

/** The port's node, and every node that its rows can reach. */
function downstream(cards: Record<string, Card>, reference: string): string[] {
  const readers = (isRead: (source: string) => boolean) =>
    Object.values(cards).flatMap((card) =>
      card.inputs.some(({ source }) => isRead(source)) ? card.name : [],
    );
  const reached = new Set(readers((source) => source === reference));
  for (const name of reached) {
    for (const reader of readers((source) => splitPort(source)[0] === name)) reached.add(reader);
  }
  return [splitPort(reference)[0], ...reached];
}
