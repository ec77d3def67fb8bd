import { Tabs } from "@mantine/core";
import { IconArrowBarToUp, IconEyeOff, IconHandStop, IconZoomCancel } from "@tabler/icons-react";
import type { CSSProperties } from "react";
import { DisplaySwitch, DisplayView, useDisplay } from "../display/DisplayView";
import { IconButton } from "../shell/IconButton";
import { Message } from "../shell/Message";
import { capitalised } from "../words";
import { useAnswers } from "./answers";
import { grids } from "./chosen";
import { usePending } from "./edits/pending";
import { DatabaseReads, Fidelity } from "./Fidelity";
import { Failure, NoticeButton, NoticeStrip } from "./messages";
import classes from "./pane.module.css";
import type { Side } from "./requests";
import { Table } from "./Table";
import { useNodeView } from "./view";

export interface Tab {
  value: string;
  label: string;
  count?: number;
}

interface Props {
  side: Side;
  node: string;
  tabs: Tab[];
  tab: string;
  onTab: (value: string) => void;
  canEdit: boolean;
  /** The side that the toolbar acts on. It also tells what holds for both. */
  isMain: boolean;
  style?: CSSProperties;
}

/** The input or the output: its tabs, how true it is, and its rows. */
export function SideView({ side, node, tabs, tab, onTab, canEdit, isMain, style }: Props) {
  const shown = useAnswers((state) => state[side].shown);
  const isStale = useAnswers((state) => state[side].isStale);
  const notices = (isMain && !isStale && shown?.answer.notices) || [];
  const title = capitalised(side);
  return (
    <section className={classes.side} aria-label={title} style={style}>
      <div className={classes.sideBar}>
        <span className={classes.sideName}>{title}</span>
        {tabs.length > 1 ? (
          <Tabs
            unstyled
            value={tab}
            onChange={(value) => value !== null && onTab(value)}
            className={classes.tabs}
          >
            <Tabs.List aria-label={side === "input" ? "Inputs" : "Ports"}>
              {tabs.map(({ value, label, count }) => (
                <Tabs.Tab key={value} value={value} aria-controls={undefined}>
                  {label}{" "}
                  {count !== undefined && (
                    <small className={classes.count}>{count.toLocaleString("en-US")}</small>
                  )}
                </Tabs.Tab>
              ))}
            </Tabs.List>
          </Tabs>
        ) : (
          side === "input" && <span className={classes.quiet}>{tabs[0]?.label}</span>
        )}
        <DisplaySwitch side={side} />
        <Fidelity side={side} />
        <span className={classes.gap} />
        {isMain && shown && <DatabaseReads reads={shown.answer.databases} />}
        <NoticeButton notices={notices} node={node} />
        <IconButton
          label="Go to top"
          size="sm"
          disabled={!shown?.reach}
          onClick={() => grids[side].current?.reveal(0)}
        >
          <IconArrowBarToUp size={15} />
        </IconButton>
      </div>
      <Rows side={side} node={node} canEdit={canEdit} />
      <NoticeStrip notices={notices} node={node} />
    </section>
  );
}

/** The body of a side. A view of the rows other than the table belongs here. */
function Rows({ side, node, canEdit }: Pick<Props, "side" | "node" | "canEdit">) {
  const shown = useAnswers((state) => state[side].shown);
  const failure = useAnswers((state) => state[side].failure);
  const isStale = useAnswers((state) => state[side].isStale);
  const isWorking = useAnswers((state) => state[side].isWorking);
  const isEditing = usePending((state) => state.draft !== null);
  const [{ hidden }] = useNodeView(node);
  const display = useDisplay(side);
  const isHidden = new Set(hidden);
  const hasColumns = shown?.answer.columns.some(({ name }) => !isHidden.has(name));
  return (
    <div className={classes.rows}>
      {display && <DisplayView display={display} node={node} />}
      {shown && hasColumns && !display && (
        <Table key={shown.question.reference} side={side} shown={shown} canEdit={canEdit} />
      )}
      {shown && !hasColumns && (
        <Message icon={IconEyeOff} title="Every column is hidden">
          Choose some under Columns.
        </Message>
      )}
      {shown?.reach === 0 && hasColumns && !failure && (
        <div className={classes.empty} data-stale={isStale || undefined}>
          <Message icon={IconZoomCancel} title="No rows">
            {capitalised(shown.answer.why_empty?.replace(/^No rows: /, "") ?? "")}
          </Message>
        </div>
      )}
      {failure && !(isEditing && failure.changes.length) && (
        <Failure failure={failure} node={node} isAlone={!shown} />
      )}
      {!shown && !failure && isWorking && (
        <div className={classes.skeleton} role="status" aria-label="Loading rows" />
      )}
      {!shown && !failure && !isWorking && isStale && (
        <Message icon={IconHandStop} title="Cancelled" />
      )}
    </div>
  );
}
