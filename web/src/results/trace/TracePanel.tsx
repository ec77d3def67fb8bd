import { Loader, Tabs } from "@mantine/core";
import { IconAlertTriangle, IconRouteAltLeft, IconX } from "@tabler/icons-react";
import { useEffect } from "react";
import type { Schemas } from "../../api/client";
import { IconButton } from "../../shell/IconButton";
import { Message } from "../../shell/Message";
import { type Mark, mark, unmark } from "../../store";
import { plural } from "../../words";
import { useAnswers } from "../answers";
import { useChosen } from "../chosen";
import pane from "../pane.module.css";
import { type Side, traceRows, useRequest } from "../requests";
import { cardOf, Findings, STOPS } from "./Findings";
import { type Direction, stopTracing, useTracing } from "./state";
import classes from "./trace.module.css";

const MS_AT_REST = 120;
const HINTS = {
  back: "See the source rows that made it, through every join and total.",
  forward: "See the outputs that it reaches, or the condition that drops it.",
};

/** Where the selected rows come from, or where they go. */
export function TracePanel({ side, direction }: { side: Side; direction: Direction }) {
  const rows = useChosen(({ chosen }) => (chosen?.side === side ? chosen.rows : null));
  const shown = useAnswers((state) => state[side].shown);
  const isStale = useAnswers((state) => state[side].isStale);
  const key = shown?.answer.key ?? "";
  const reference = shown?.question.reference ?? "";
  const body = rows && shown && rows[1] < shown.reach ? { rows, direction, reference } : null;
  const { data, error, isLoading } = useRequest(
    body && !isStale && [key, body],
    (signal) => traceRows(key, body as Schemas["TraceWanted"], signal),
    MS_AT_REST,
  );
  const found = body && data?.start.node === reference ? data : undefined;
  useEffect(() => {
    if (found) mark({ by: "trace", nodes: marksOf(found) });
    return () => unmark("trace");
  }, [found]);

  return (
    <aside className={classes.panel} aria-label="Trace">
      <div className={pane.sideBar}>
        <span className={pane.sideName}>Trace</span>
        <Tabs
          unstyled
          value={direction}
          onChange={(next) => useTracing.setState({ direction: next as Direction })}
          className={pane.tabs}
        >
          <Tabs.List aria-label="Direction">
            <Tabs.Tab value="back" aria-controls={undefined}>
              Back to sources
            </Tabs.Tab>
            <Tabs.Tab value="forward" aria-controls={undefined}>
              Forward to outputs
            </Tabs.Tab>
          </Tabs.List>
        </Tabs>
        <span className={pane.gap} />
        {body && isLoading && !isStale && <Loader size={12} role="status" aria-label="Tracing" />}
        {body && <span className={pane.quiet}>{inWords(body.rows)}, on all the data</span>}
        <IconButton label="Close the trace" size="sm" onClick={stopTracing}>
          <IconX size={14} />
        </IconButton>
      </div>
      {!body && (
        <Message icon={IconRouteAltLeft} title="Select a row">
          {HINTS[direction]}
        </Message>
      )}
      {body && error && (
        <Message icon={IconAlertTriangle} title="This row cannot be traced" isError>
          {error}
        </Message>
      )}
      {found && <Findings found={found} isOld={isLoading} />}
    </aside>
  );
}

function inWords([first, last]: [number, number]) {
  const [from, to] = [first, last].map((row) => (row + 1).toLocaleString("en-US"));
  return first === last ? `Row ${from}` : `Rows ${from} to ${to}`;
}

function marksOf({ path, stops }: Schemas["TraceView"]): Record<string, Mark> {
  const passed = Object.entries(path).map(([name, count]) => [
    cardOf(name),
    { text: plural(count, "row") },
  ]);
  const stopped = stops.map(({ node, kind }) => [cardOf(node), STOPS[kind].mark]);
  return Object.fromEntries([...passed, ...stopped]);
}
