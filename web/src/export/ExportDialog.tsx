import { Button, Checkbox, Loader, Modal, SegmentedControl, TextInput } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy, IconDownload } from "@tabler/icons-react";
import { useState } from "react";
import { ApiError, answer, api, type Problem, type Schemas } from "../api/client";
import { ExpressionEditor } from "../forms/ExpressionEditor";
import { useRequest } from "../results/requests";
import { ProblemList } from "../shell/ProblemList";
import { closeDialog } from "../shell/ui";
import { inFlow, useDesigner } from "../store";
import { Only } from "../team/session";
import classes from "./export.module.css";

type Wanted = Schemas["ExportWanted"];
type Outcome = { view?: Schemas["ExportView"]; problems: Problem[] };
const MS_OF_CALM = 200;

async function ask(body: Wanted, signal: AbortSignal): Promise<Outcome> {
  try {
    const view = await answer(api.POST("/api/flow/export", { ...inFlow(), body, signal }));
    return { view, problems: [] };
  } catch (error) {
    if (error instanceof ApiError && error.problems.length) return { problems: error.problems };
    throw error;
  }
}

function save({ sql, file_name }: Schemas["ExportView"]) {
  const href = URL.createObjectURL(new Blob([sql], { type: "application/sql" }));
  Object.assign(document.createElement("a"), { href, download: file_name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function ExportDialog() {
  const { selected, values, cards } = useDesigner.getState();
  const [wanted, setWanted] = useState<Wanted>({
    engine: "duckdb",
    node: null,
    relative_paths: false,
    tables: {},
    variables: values,
  });
  const change = (part: Partial<Wanted>) => setWanted({ ...wanted, ...part });
  const tables = Object.fromEntries(Object.entries(wanted.tables).filter(([, name]) => name));
  const body = { ...wanted, tables };
  const { data, error, isLoading } = useRequest(body, (signal) => ask(body, signal), MS_OF_CALM);
  const clipboard = useClipboard();
  const view = isLoading ? undefined : data?.view;
  const refused = data?.problems.flatMap(({ node }) =>
    node && cards[node]?.type === "source" ? node : [],
  );

  return (
    <Modal opened onClose={closeDialog} title="Export as SQL" size={920}>
      <div className={classes.dialog}>
        <div className={classes.bar}>
          <SegmentedControl
            aria-label="Engine"
            transitionDuration={0}
            value={wanted.engine}
            data={[
              { value: "duckdb", label: "DuckDB" },
              { value: "spark", label: "Spark" },
            ]}
            onChange={(engine) => change({ engine: engine as Wanted["engine"] })}
          />
          {selected && (
            <Checkbox
              label={`Only up to ${selected}`}
              onChange={(event) => change({ node: event.currentTarget.checked ? selected : null })}
            />
          )}
          <Only to="editor">
            <Checkbox
              label="Paths from the flow's folder"
              onChange={(event) => change({ relative_paths: event.currentTarget.checked })}
            />
          </Only>
          {isLoading && <Loader size={14} role="status" aria-label="Writing the SQL" />}
          <Button
            ml="auto"
            variant="default"
            disabled={!view}
            leftSection={clipboard.copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
            onClick={() => clipboard.copy(view?.sql)}
          >
            {clipboard.copied ? "Copied" : "Copy"}
          </Button>
          <Button
            disabled={!view}
            leftSection={<IconDownload size={14} />}
            onClick={() => view && save(view)}
          >
            Download
          </Button>
        </div>
        {error && <p role="alert">{error}</p>}
        {Boolean(data?.problems.length) && <ProblemList problems={data?.problems ?? []} />}
        {Boolean(view?.notices.length) && <ProblemList problems={view?.notices ?? []} areNotices />}
        {[...new Set([...Object.keys(wanted.tables), ...(refused ?? [])])].map((source) => (
          <TextInput
            key={source}
            label={`Table to read in place of ${source}`}
            placeholder="database.table"
            maw={360}
            onChange={({ currentTarget: { value } }) =>
              change({ tables: { ...wanted.tables, [source]: value } })
            }
          />
        ))}
        {data?.view && (
          <div className={classes.code} aria-busy={isLoading}>
            <ExpressionEditor label="SQL" language="sql" value={data.view.sql} />
          </div>
        )}
      </div>
    </Modal>
  );
}
