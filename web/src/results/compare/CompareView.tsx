import { Loader } from "@mantine/core";
import { IconAlertTriangle, IconEqual, IconPlus, IconTable, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { answer, api } from "../../api/client";
import { ColumnsPicker } from "../../forms/ColumnPicker";
import { IconButton } from "../../shell/IconButton";
import { Message } from "../../shell/Message";
import { type Column, columnsOf, inFlow, type Settings, splitPort, useDesigner } from "../../store";
import { plural } from "../../words";
import pane from "../pane.module.css";
import { useRequest } from "../requests";
import { Choices } from "./Choices";
import classes from "./compare.module.css";
import { Differences } from "./Differences";
import { stopComparing, useComparing, useSides } from "./state";
import { MS_AT_REST, type Verdicts } from "./useMarks";

const NONE: Column[] = [];
const KEY_SETTINGS: Record<string, string> = {
  aggregate: "group_by",
  pivot: "group_by",
  output: "keys",
};

/** Two sides of the port `reference`, in place of its rows. */
export function CompareView(props: {
  reference?: string;
  verdicts: Verdicts;
  children?: ReactNode;
}) {
  const { reference, verdicts, children } = props;
  const columns = useDesigner((state) => columnsOf(state, reference ?? "")) ?? NONE;
  const allKeys = useComparing((state) => state.keys);
  const settings = useDesigner((state) => state.data.nodes[splitPort(reference ?? "")[0]]);
  const keys = allKeys.get(reference ?? "") ?? statedKeys(settings, columns);
  const isNew = verdicts?.[splitPort(reference ?? "")[0]] === "added";
  return (
    <section className={pane.side} aria-label="Comparison">
      <div className={classes.bar}>
        <Choices />
        {children}
        {reference && (
          <div className={classes.keys}>
            <ColumnsPicker
              label="Key columns"
              placeholder="Key columns, to see changed cells"
              columns={columns}
              value={keys}
              onChange={(next) =>
                useComparing.setState({ keys: new Map(allKeys).set(reference, next) })
              }
            />
          </div>
        )}
        <NodeCount verdicts={verdicts} />
        <IconButton label="Stop comparing" size="sm" onClick={stopComparing}>
          <IconX size={14} />
        </IconButton>
      </div>
      {!reference ? (
        <Message icon={IconTable} title="Select a node to see what differs">
          The canvas marks the nodes whose results differ.
        </Message>
      ) : isNew ? (
        <Message icon={IconPlus} title="This node is new">
          The old side has no node of this name. Select one below it to see its effect.
        </Message>
      ) : (
        <Outcome key={reference} reference={reference} keys={keys} />
      )}
    </section>
  );
}

/** Until the user chooses, the columns that the node itself tells its rows apart by. */
function statedKeys(settings: Settings | undefined, columns: Column[]): string[] {
  const stated = settings?.[KEY_SETTINGS[String(settings.type)] ?? ""];
  const names = columns.map(({ name }) => name);
  return Array.isArray(stated) ? names.filter((name) => stated.includes(name)) : [];
}

function NodeCount({ verdicts }: { verdicts: Verdicts }) {
  const all = Object.entries(verdicts ?? {});
  const removed = all.filter(([, verdict]) => verdict === "removed").map(([node]) => node);
  const differing = all.filter(([, verdict]) => !["same", "removed"].includes(verdict)).length;
  const words = [
    `${differing || "None"} of ${plural(all.length - removed.length, "node")} differ${differing === 1 ? "s" : ""}`,
    removed.length > 0 && `Removed: ${removed.join(", ")}`,
  ];
  const text = verdicts ? words.filter(Boolean).join(". ") : "";
  return (
    <output className={`${pane.quiet} ${classes.nodes}`} aria-label="Nodes" title={text}>
      {text}
    </output>
  );
}

function Outcome({ reference, keys }: { reference: string; keys: string[] }) {
  const { sides, version } = useSides();
  const body = { ...sides, reference, keys };
  const { data, error, isLoading } = useRequest(
    [body, version],
    (signal) => answer(api.POST("/api/compare/rows", { ...inFlow(), body, signal })),
    MS_AT_REST,
  );
  if (error) {
    return (
      <Message icon={IconAlertTriangle} title="These cannot be compared" isError>
        {error}
      </Message>
    );
  }
  return (
    <div className={classes.outcome} aria-busy={isLoading}>
      {isLoading && (
        <div className={classes.working} role="status">
          <Loader size={14} /> Comparing all rows
        </div>
      )}
      {data && (data.rows.length || data.column_changes.length) > 0 && <Differences found={data} />}
      {data && !data.rows.length && !data.column_changes.length && (
        <Message icon={IconEqual} title="No differences">
          Both sides have the same {plural(data.same, "row")}.
        </Message>
      )}
    </div>
  );
}
