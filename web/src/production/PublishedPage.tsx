import { Button } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconPlayerPlayFilled, IconRocket } from "@tabler/icons-react";
import { answer, api } from "../api/client";
import { Message } from "../shell/Message";
import { linkTo } from "../shell/navigation";
import { linkToPage, usePageParams } from "../team/pages";
import { useMay } from "../team/session";
import { moment, useFetched } from "./data";
import { FlowTabs } from "./FlowTabs";
import { Pending, RunState } from "./parts";
import { useVersions } from "./Versions";

/** The published flows, or all about the one that the address names. */
export default function PublishedPage() {
  const flow = usePageParams().get("flow");
  useDocumentTitle("Published flows · Prepline");
  return (
    <main className="production">{flow ? <OneFlow key={flow} flow={flow} /> : <AllFlows />}</main>
  );
}

function RunLink({ flow, name }: { flow: string; name: string }) {
  if (!useMay("runner")) return null;
  return (
    <Button
      component="a"
      aria-label={`Run ${name}`}
      leftSection={<IconPlayerPlayFilled size={12} aria-hidden />}
      {...linkToPage("run", { flow })}
    >
      Run
    </Button>
  );
}

function OneFlow({ flow }: { flow: string }) {
  const newest = useVersions(flow).data?.[0];
  return (
    <>
      <div className="production-heading">
        <div>
          <h1>{newest?.name ?? flow}</h1>
          <p className="quiet">{flow}</p>
        </div>
        <Button component="a" variant="default" {...linkTo(flow)}>
          Open the flow
        </Button>
        {newest?.is_live && <RunLink {...newest} />}
      </div>
      <div className="production-card">
        <FlowTabs flow={flow} />
      </div>
    </>
  );
}

function AllFlows() {
  const { data, error } = useFetched(
    "",
    () => answer(api.GET("/api/v1/flows")),
    ({ flows }) => flows.some(({ last_run }) => last_run?.state === "running"),
  );
  return (
    <>
      <div className="production-heading">
        <div>
          <h1>Published flows</h1>
          <p className="quiet">Fixed versions, for forms, schedules and the API.</p>
        </div>
      </div>
      {!data ? (
        <Pending error={error} />
      ) : data.flows.length ? (
        <ul className="production-rows" aria-label="Published flows">
          {data.flows.map(({ version, last_run }) => (
            <li key={version.flow}>
              <span className="tile">
                <IconRocket size={17} aria-hidden />
              </span>
              <span>
                <a {...linkToPage("published", { flow: version.flow })}>{version.name}</a>
                <small>
                  Version {version.number}, by {version.published_by}
                </small>
              </span>
              <small>{last_run && `Last run: ${moment(last_run.queued_at)}`}</small>
              {last_run ? <RunState run={last_run} /> : <small>Never run</small>}
              <RunLink {...version} />
            </li>
          ))}
        </ul>
      ) : (
        <div className="production-card">
          <Message icon={IconRocket} title="Nothing is published yet">
            An editor opens a flow and chooses Publish. It can then be run from here.
          </Message>
        </div>
      )}
    </>
  );
}
