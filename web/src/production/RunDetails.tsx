import { Button, Progress } from "@mantine/core";
import { IconDownload, IconFileExport } from "@tabler/icons-react";
import { answer, api, type Schemas } from "../api/client";
import { ENGINE_NAMES } from "../run/engines";
import { duration } from "../run/runs";
import { may, useSession } from "../team/session";
import { capitalised, plural, spoken } from "../words";
import { moment, type Run, spelt, useFetched, whoStarted, withId } from "./data";
import { Pending, Remarks, RunState, useAction } from "./parts";

type Figures = Schemas["NodeFigures"];

/** One run, kept up to date. `isBrief` is for someone who wants only its result. */
export function RunDetails({ id, isBrief }: { id: number; isBrief?: boolean }) {
  const found = useFetched(
    `${id}`,
    () => answer(api.GET("/api/v1/runs/{id}", withId(id))),
    (run) => !run.is_over,
  );
  const { isBusy, problems, attempt } = useAction();
  const user = useSession((session) => session.user?.name);
  const run = found.data;
  if (!run) return <Pending error={found.error} />;
  const isOwn = run.origin !== "schedule" && run.started_by === user;
  const cancel = () => answer(api.POST("/api/v1/runs/{id}/cancel", withId(id))).then(found.reload);
  return (
    <section className="run-details stacked" aria-label={`Run ${id}`}>
      <header>
        <h2>Run {id}</h2>
        <span role="status">
          <RunState run={run} />
        </span>
        {run.seconds !== null && <span className="quiet">{duration(run.seconds)}</span>}
        {!run.is_over && may(isOwn ? "runner" : "editor") && (
          <Button variant="default" ml="auto" loading={isBusy} onClick={() => attempt(cancel)}>
            Cancel the run
          </Button>
        )}
      </header>
      {found.error && <Pending error={found.error} />}
      {!run.is_over && (
        <div className="stacked" data-tight>
          <Progress value={Math.round(run.progress * 100)} size="sm" aria-label="Progress" />
          <p className="quiet">{run.activity ?? waiting(run)}</p>
        </div>
      )}
      <Remarks remarks={[...problems, ...run.problems]} />
      {run.is_over && <Outputs run={run} isOwn={isOwn} />}
      <Remarks remarks={run.notices} areNotices />
      {!isBrief && <Facts run={run} />}
      {!isBrief && run.nodes.length > 0 && <Nodes run={run} />}
      {!isBrief && run.engine === "spark" && run.state === "succeeded" && (
        <p className="quiet">
          A run on Spark has rows for its outputs, and no figures for other nodes.
        </p>
      )}
    </section>
  );
}

const waiting = (run: Run) =>
  new Date(run.not_before) > new Date()
    ? `Starts at ${moment(run.not_before)}`
    : "Waiting for its turn";

function Outputs({ run, isOwn }: { run: Run; isOwn: boolean }) {
  const hasUploads = run.values.some((used) => used.source === "upload");
  const mayDownload =
    useSession((session) => session.downloads) && may(hasUploads && !isOwn ? "editor" : "runner");
  if (run.targets === "unknown") {
    const message =
      "It had begun to commit, so some targets may have changed. Check them before you run it again.";
    return <Remarks remarks={[{ message, node: null, setting: null }]} />;
  }
  return (
    <>
      {run.outputs.length > 0 && (
        <ul className="run-targets" aria-label="Outputs">
          {run.outputs.map(({ node, target, rows, summary, file_stamp }) => (
            <li key={node}>
              <IconFileExport size={16} stroke={1.7} aria-hidden />
              <span>
                {run.write ? capitalised(summary) : `${plural(rows, "row")} would go to ${target}`}
              </span>
              {file_stamp && mayDownload && (
                <Button
                  component="a"
                  variant="default"
                  size="compact-xs"
                  target="_blank"
                  href={`/api/v1/runs/${run.id}/download?${new URLSearchParams({ node })}`}
                  aria-label={`Download ${target}`}
                  leftSection={<IconDownload size={13} aria-hidden />}
                >
                  Download
                </Button>
              )}
            </li>
          ))}
        </ul>
      )}
      {run.targets === "unchanged" && <p className="quiet">Nothing was written.</p>}
    </>
  );
}

function Facts({ run }: { run: Run }) {
  const facts = {
    Flow: `${run.flow_name}, ${run.version ? `version ${run.version}` : "the draft"}`,
    "Up to": run.until,
    "Started by": whoStarted(run) + (run.attempt > 1 ? `, attempt ${run.attempt}` : ""),
    [run.started_at ? "Started" : "Queued"]: moment(run.started_at ?? run.queued_at),
    Engine: ENGINE_NAMES[run.engine],
    Webhook: run.alert === "due" ? "Being told" : run.alert,
  };
  return (
    <>
      <dl className="facts">
        {Object.entries(facts).map(
          ([name, fact]) =>
            fact && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{fact}</dd>
              </div>
            ),
        )}
      </dl>
      {run.values.length > 0 && (
        <section aria-label="Values">
          <h3 className="section-title">Values</h3>
          <dl className="facts">
            {run.values.map(({ name, value, source }) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  {value === null ? <i>No value</i> : spelt(value)}
                  {source !== "given" && value !== null && <span className="quiet"> {source}</span>}
                </dd>
              </div>
            ))}
          </dl>
        </section>
      )}
    </>
  );
}

const engineTime = (seconds: number) =>
  seconds < 0.001 ? "< 1 ms" : seconds < 1 ? `${Math.round(seconds * 1000)} ms` : duration(seconds);

function Nodes({ run }: { run: Run }) {
  const most = Math.max(...run.nodes.map((one) => one.seconds ?? 0));
  const isShort = (one: Figures) => one.rows !== null && !one.is_exact;
  return (
    <section aria-label="Nodes">
      <table className="figures">
        <thead>
          <tr>
            <th>Node</th>
            <th>Rows</th>
            <th>Engine time</th>
          </tr>
        </thead>
        <tbody>
          {run.nodes.map((one) => (
            <tr key={one.node}>
              <th scope="row">
                {one.node} <span className="quiet">{spoken(one.type)}</span>
              </th>
              <td>
                {one.rows?.toLocaleString("en-US") ?? <span className="quiet">not counted</span>}
                <span className="figures-mark">{isShort(one) && "*"}</span>
              </td>
              <td>
                {one.seconds === null ? (
                  <span className="quiet">
                    {one.timed_with ? `with ${one.timed_with}` : "not timed"}
                  </span>
                ) : (
                  <>
                    {engineTime(one.seconds)}
                    <i style={{ width: `${(100 * one.seconds) / (most || 1)}%` }} />
                  </>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p className="quiet figures-note">
        From the engine's own profile. It merges nodes, so some have no figure of their own.
        {run.nodes.some(isShort) &&
          " * The engine may have applied later conditions early, so this node alone may give more."}
      </p>
    </section>
  );
}
