import { SegmentedControl } from "@mantine/core";
import {
  IconArrowsDiagonal,
  IconArrowsDiagonalMinimize2,
  IconGauge,
  IconLayoutSidebarRight,
  IconRoute,
  IconX,
} from "@tabler/icons-react";
import { useEffect, useState } from "react";
import { IconButton } from "../shell/IconButton";
import { OperatorIcon } from "../shell/OperatorIcon";
import { type Card, closeResults, joinPort, mark, splitPort, unmark, useDesigner } from "../store";
import { useAnswers } from "./answers";
import { ColumnChooser } from "./ColumnChooser";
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
import { type Mode, showDetails, useView } from "./view";

interface Props {
  card: Card;
  mode: Mode;
  main: Side;
  canEdit: boolean;
  isExpanded: boolean;
  onExpand: (isExpanded: boolean) => void;
}

export function Toolbar({ card, mode, main, canEdit, isExpanded, onExpand }: Props) {
  const node = card.name;
  const hasRows = useAnswers((state) => Boolean(state[main].shown));
  const details = useView((state) => state.details);
  const pending = usePending((state) => state.staged.length);
  const [isProfiling, setProfiling] = useState(false);
  return (
    <div className={classes.toolbar}>
      <h2 className={classes.node}>
        <OperatorIcon type={card.type} size={16} />
        <span>{card.label ?? node}</span>
      </h2>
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
          onChange={(next) => useView.setState({ mode: next as Mode })}
        />
      )}
      <RowsScanned node={node} />
      <span className={classes.gap} />
      {pending > 0 && details !== "changes" && <ApplyButton size="compact-xs" />}
      <SearchBox key={node} side={main} node={node} />
      {canEdit && main === "output" && <EditMenu isDisabled={!hasRows} />}
      <ColumnChooser side={main} node={node} />
      <DownloadMenu side={main} node={node} />
      <ToolButton Icon={IconGauge} disabled={!hasRows} onClick={() => setProfiling(true)}>
        Performance
      </ToolButton>
      <ToolButton
        Icon={IconLayoutSidebarRight}
        aria-pressed={details !== null}
        onClick={() => showDetails(details ? null : pending ? "changes" : "profile")}
      >
        Details
      </ToolButton>
      <span className={classes.rule} />
      <PathButton node={node} onShow={() => onExpand(false)} />
      <IconButton
        label={isExpanded ? "Back to the canvas" : "Expand results"}
        onClick={() => onExpand(!isExpanded)}
      >
        {isExpanded ? <IconArrowsDiagonalMinimize2 size={16} /> : <IconArrowsDiagonal size={16} />}
      </IconButton>
      <CloseButton />
      {isProfiling && <QueryProfile side={main} node={node} onClose={() => setProfiling(false)} />}
    </div>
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
