import { Button, NativeSelect } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import { Message } from "../shell/Message";
import { capitalised } from "../words";
import { moment, type Run, useFetched, whoStarted } from "./data";
import { Pending, RunState } from "./parts";
import { RunDetails } from "./RunDetails";

const STATES = ["queued", "running", "succeeded", "failed", "interrupted", "cancelled", "skipped"];

/** The runs of one flow, or of all. */
export function History({ flow, start }: { flow?: string; start?: number }) {
  const [state, setState] = useState<Run["state"]>();
  const [pages, setPages] = useState<number[]>([]);
  const [chosen, setChosen] = useState(start);
  const query = { flow, state, before: pages.at(-1) };
  const { data, last, error } = useFetched(
    JSON.stringify(query),
    () => answer(api.GET("/api/v1/runs", { params: { query } })),
    ({ runs }) => runs.some((run) => !run.is_over),
  );
  const found = data ?? last;
  if (!found) return <Pending error={error} />;
  if (data && !found.runs.length && !state && !pages.length) {
    return (
      <Message icon={IconHistory} title="No runs yet">
        Each run will be listed here, with who started it, its values, its rows and any error.
      </Message>
    );
  }
  // Once, so that a new run does not take the place of the one being read.
  if (!chosen && data?.runs[0]) setChosen(data.runs[0].id);
  return (
    <div className="split">
      <div className="split-list">
        <NativeSelect
          aria-label="Show"
          data={[
            { value: "", label: "All runs" },
            ...STATES.map((value) => ({ value, label: capitalised(value) })),
          ]}
          onChange={(event) => {
            setState((event.currentTarget.value || undefined) as Run["state"]);
            setPages([]);
            setChosen(undefined);
          }}
        />
        <ul aria-label="Runs">
          {found.runs.map((run) => (
            <li key={run.id}>
              <button
                type="button"
                className="list-choice"
                aria-current={run.id === chosen}
                onClick={() => setChosen(run.id)}
              >
                <span>
                  <RunState run={run} />
                  <small>{moment(run.started_at ?? run.queued_at)}</small>
                </span>
                <span>
                  <small>{flow ? whoStarted(run) : run.flow_name}</small>
                  <small>
                    {run.version ? `v${run.version}` : "Draft"} · Run {run.id}
                  </small>
                </span>
              </button>
            </li>
          ))}
        </ul>
        {!found.runs.length && <p className="quiet">No run is in this state.</p>}
        {(found.has_more || pages.length > 0) && (
          <Button.Group>
            <Button
              variant="default"
              flex={1}
              disabled={!pages.length}
              onClick={() => setPages(pages.slice(0, -1))}
            >
              Newer
            </Button>
            <Button
              variant="default"
              flex={1}
              disabled={!data?.has_more}
              onClick={() => setPages([...pages, found.runs.at(-1)?.id ?? 0])}
            >
              Older
            </Button>
          </Button.Group>
        )}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <div className="split-detail" tabIndex={0}>
        {chosen && <RunDetails key={chosen} id={chosen} />}
      </div>
    </div>
  );
}
