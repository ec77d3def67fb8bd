import { Button, CloseButton, Loader, Progress } from "@mantine/core";
import { IconAlertCircleFilled, IconCircleCheckFilled, IconHandStop } from "@tabler/icons-react";
import { openProduction } from "../production/opened";
import { ProblemList } from "../shell/ProblemList";
import { useDesigner } from "../store";
import { capitalised, plural } from "../words";
import { duration, interrupt, type Run, useRuns } from "./runs";

const TITLES = {
  running: "Running",
  done: "Run finished",
  failed: "Run failed",
  interrupted: "Run interrupted",
};
const ICONS = {
  done: IconCircleCheckFilled,
  failed: IconAlertCircleFilled,
  interrupted: IconHandStop,
};

export function RunStatus() {
  const { run, isShown } = useRuns();
  if (!run || !isShown) return null;
  const Icon = run.state === "running" ? Loader : ICONS[run.state];
  return (
    <section className="run-status" data-state={run.state} aria-label="Run">
      <header>
        <Icon size={17} aria-hidden />
        <b role="status">{TITLES[run.state]}</b>
        <span className="quiet">{duration(run.seconds)}</span>
        {run.state === "running" ? (
          <Button variant="default" size="compact-xs" onClick={interrupt}>
            Interrupt
          </Button>
        ) : (
          <CloseButton
            size="sm"
            aria-label="Dismiss"
            onClick={() => useRuns.setState({ isShown: false })}
          />
        )}
      </header>
      {run.state === "running" ? (
        <>
          <Progress value={Math.round(run.progress * 100)} size="sm" aria-label="Progress" />
          <p className="quiet">{run.text}</p>
        </>
      ) : (
        <Outcome run={run} />
      )}
      {run.id !== null && (
        <Button
          variant="subtle"
          size="compact-xs"
          onClick={() => openProduction("runs", run.id ?? undefined)}
        >
          Details
        </Button>
      )}
    </section>
  );
}

function Outcome({ run }: { run: Run }) {
  const cards = useDesigner((state) => state.cards);
  // Each source's form shows these too. Folded, they leave the eye to a check's warning.
  const ofSources = run.notices.filter(({ node }) => cards[node ?? ""]?.type === "source");
  const others = run.notices.filter((notice) => !ofSources.includes(notice));
  return (
    <>
      {run.outputs.map(({ node, target, rows, summary }) => (
        <p key={node}>
          {run.is_written ? capitalised(summary) : `${plural(rows, "row")} would go to ${target}`}
        </p>
      ))}
      {run.problems.length > 0 && <ProblemList problems={run.problems} />}
      {others.length > 0 && <ProblemList problems={others} areNotices />}
      {ofSources.length > 0 && (
        <details>
          <summary>{plural(ofSources.length, "notice")} about the sources</summary>
          <ProblemList problems={ofSources} areNotices />
        </details>
      )}
      {run.state === "failed" && !run.problems.length && (
        <p>Something unexpected went wrong. The terminal that runs Prepline has the details.</p>
      )}
      {run.state !== "failed" && !run.is_written && <p className="quiet">Nothing was written.</p>}
    </>
  );
}
