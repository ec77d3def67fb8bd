import { IconAlertTriangle, IconEyeOff, IconFilterX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { OperatorIcon } from "../../shell/OperatorIcon";
import { select, splitPort, useDesigner } from "../../store";
import { plural } from "../../words";
import { CellText } from "../grid/CellText";
import { type PlainRow, PlainTable, placed } from "../PlainTable";
import classes from "./trace.module.css";

type Rows = Schemas["RowsOnPath"];

export const STOPS = {
  dropped: { Icon: IconFilterX, mark: { text: "Dropped here", tone: "danger" } },
  hidden: { Icon: IconEyeOff, mark: { text: "Hides the path", tone: "warning" } },
  broken: { Icon: IconAlertTriangle, mark: { text: "Fails here", tone: "warning" } },
} as const;

/** The card of a port, or of a node inside a subflow. */
export const cardOf = (reference: string) => splitPort(reference.split("/")[0] ?? "")[0];

export function Findings({ found, isOld }: { found: Schemas["TraceView"]; isOld: boolean }) {
  const cards = useDesigner((state) => state.cards);
  return (
    <div className={classes.findings} aria-busy={isOld}>
      <output className={classes.statement}>{found.statement}</output>
      {found.stops.map(({ node, kind, message, rows }, place) => {
        const { Icon, mark } = STOPS[kind];
        return (
          <Finding
            key={place}
            node={node}
            icon={<Icon size={15} />}
            tone={mark.tone}
            note={mark.text}
          >
            <p>{withCode(message)}</p>
            {rows && <RowsTable rows={rows} label={`Rows dropped by ${node}`} />}
          </Finding>
        );
      })}
      {found.ends.map((rows) => (
        <Finding
          key={rows.node}
          node={rows.node}
          icon={<OperatorIcon type={cards[cardOf(rows.node)]?.type ?? "source"} size={15} />}
          note={
            plural(rows.count, "row") +
            (rows.rows.length < rows.count ? `, the first ${rows.rows.length} shown` : "")
          }
        >
          <RowsTable rows={rows} label={`Rows of ${rows.node}`} />
        </Finding>
      ))}
    </div>
  );
}

function Finding(props: {
  node: string;
  icon: ReactNode;
  note: string;
  tone?: string;
  children: ReactNode;
}) {
  const { node, icon, note, tone, children } = props;
  const label = useDesigner((state) => state.cards[node]?.label);
  return (
    <article className={classes.finding} data-tone={tone}>
      <h3>
        {icon}
        <button type="button" title="Select this node" onClick={() => select(cardOf(node))}>
          {label ?? node}
        </button>
        <small>{note}</small>
      </h3>
      {children}
    </article>
  );
}

function RowsTable({ rows: { columns, rows, places }, label }: { rows: Rows; label: string }) {
  const shown = rows.map((values, place): PlainRow => {
    const { file, row } = places[place] ?? {};
    return {
      heading: `${file}, row ${row?.toLocaleString("en-US")}`,
      cell: ({ index }) => <CellText value={values[index]} />,
    };
  });
  const corner = places.length ? "From" : undefined;
  return <PlainTable label={label} corner={corner} columns={placed(columns)} rows={shown} />;
}

/** Messages put conditions between backticks. */
const withCode = (text: string) =>
  text
    .split(/`([^`]+)`/)
    .map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part));
