/** What a side says in place of its rows, or above them. */

import { Button, Popover } from "@mantine/core";
import { IconAlertTriangle, IconInfoCircle } from "@tabler/icons-react";
import type { Problem, Schemas } from "../api/client";
import { lacksValue, useWording } from "../forms/wording";
import { select, useDesigner } from "../store";
import { capitalised, plural } from "../words";
import { hasEditor } from "./edits/kinds";
import { reopen, unstage, usePending } from "./edits/pending";
import classes from "./pane.module.css";

function Sentence({ problem, node }: { problem: Problem; node: string }) {
  const other = problem.node !== node && problem.node;
  const { place, message } = useWording()(problem);
  const setting = !problem.setting?.startsWith("change ") && place;
  return (
    <li>
      {other && (
        <button type="button" className={classes.link} onClick={() => select(other)}>
          {other}
        </button>
      )}
      {setting && <b>{setting}</b>}
      {message}
    </li>
  );
}

function Sentences({ problems, node }: { problems: Problem[]; node: string }) {
  return (
    <ul className={classes.sentences}>
      {problems.map((problem) => (
        <Sentence key={JSON.stringify(problem)} problem={problem} node={node} />
      ))}
    </ul>
  );
}

/** With `isAlone` it fills the side. Otherwise it lies over the last rows that there were. */
export function Failure(props: { failure: Schemas["Failed"]; node: string; isAlone: boolean }) {
  const { failure, node, isAlone } = props;
  const place = failure.changes.at(-1) ?? -1;
  const change = usePending((state) => state.staged[place]?.change);
  const isFromAbove = failure.problems.every((problem) => problem.node && problem.node !== node);
  const title = change
    ? "A pending change fails"
    : isFromAbove
      ? "A node above needs attention"
      : "No preview yet";
  return (
    <div className={classes.failure} data-alone={isAlone || undefined}>
      <div role="alert">
        <IconAlertTriangle size={18} aria-hidden />
        <div>
          <strong>{title}</strong>
          <Sentences problems={failure.problems} node={node} />
        </div>
        {failure.problems.some(lacksValue) && (
          <Button
            variant="default"
            size="compact-xs"
            onClick={() => useDesigner.setState({ side: "variables" })}
          >
            Give a value
          </Button>
        )}
        {change && hasEditor(change) && (
          <Button variant="default" size="compact-xs" onClick={() => reopen(place)}>
            Edit it
          </Button>
        )}
        {change && (
          <Button variant="default" size="compact-xs" onClick={() => unstage(place)}>
            Remove it
          </Button>
        )}
      </div>
    </div>
  );
}

/** The node's own notices, under its rows. */
export function NoticeStrip({ notices, node }: { notices: Problem[]; node: string }) {
  const own = notices.filter((notice) => notice.node === node);
  // Its form has a log of what it printed.
  const isPython = useDesigner((state) => state.cards[node]?.type === "python");
  if (!own.length || isPython) return null;
  return (
    <div role="note" className={classes.notice}>
      <IconInfoCircle size={14} aria-hidden />
      <span title={own.map((notice) => capitalised(notice.message)).join("\n")}>
        {own.map((notice) => capitalised(notice.message)).join(" ")}
      </span>
    </div>
  );
}

/** Every notice in full, those of the nodes above too. */
export function NoticeButton({ notices, node }: { notices: Problem[]; node: string }) {
  if (!notices.length) return null;
  return (
    <Popover position="bottom-end" width={420} trapFocus returnFocus>
      <Popover.Target>
        <Button
          variant="subtle"
          color="gray"
          size="compact-xs"
          px={4}
          aria-label={plural(notices.length, "notice")}
          title="Notices"
        >
          <IconInfoCircle size={14} />
          &nbsp;{notices.length}
        </Button>
      </Popover.Target>
      <Popover.Dropdown mah={260} p="sm" style={{ overflow: "auto" }} tabIndex={0}>
        <Sentences problems={notices} node={node} />
      </Popover.Dropdown>
    </Popover>
  );
}
