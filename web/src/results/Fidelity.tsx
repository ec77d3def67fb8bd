import { Button, Loader, Progress, Tooltip } from "@mantine/core";
import { IconCircleCheck, IconCircleHalf2, IconRefresh, IconTilde } from "@tabler/icons-react";
import { api, answer as outcome } from "../api/client";
import { notifyError } from "../notify";
import { readRowsAgain } from "../store";
import { Only } from "../team/session";
import { cancel, computeExact, useAnswers } from "./answers";
import { askAboutPending } from "./edits/pending";
import classes from "./pane.module.css";
import type { Answer, Side } from "./requests";

const MEANINGS = {
  exact: { Icon: IconCircleCheck, text: "Computed from all the data, as a run would." },
  subset: {
    Icon: IconCircleHalf2,
    text: "Every row shown is in the real result, which may have more.",
  },
  partial: {
    Icon: IconTilde,
    text: "Computed from part of the input. Rows and totals may differ in a run.",
  },
};
const PROVISIONAL =
  "Column types were guessed from the first rows, and the rest are not checked yet.";

/** How true the rows are, and the way to the exact ones. */
export function Fidelity({ side }: { side: Side }) {
  const { shown, isStale, isWorking, progress, failure } = useAnswers((state) => state[side]);
  const answer = shown?.answer;
  const isSlow = isWorking && progress !== undefined;
  const isShort = !failure && (isStale || answer?.fidelity !== "exact");
  return (
    <>
      {answer && !(isStale && (isSlow || !isWorking)) && (
        <Statement answer={answer} isStale={isStale} isWorking={isWorking} />
      )}
      {isSlow && (
        <span className={classes.working}>
          {progress === null ? (
            <Loader size={12} role="progressbar" aria-label="Computing" />
          ) : (
            <Progress size={5} w={64} value={100 * progress} aria-label="Computing" />
          )}
          <Button variant="subtle" color="gray" size="compact-xs" onClick={() => cancel(side)}>
            Cancel
          </Button>
        </span>
      )}
      {!isWorking && isShort && (
        <Button
          variant="subtle"
          size="compact-xs"
          onClick={async () =>
            (side === "input" || (await askAboutPending())) && setTimeout(() => computeExact(side))
          }
        >
          Compute exact
        </Button>
      )}
    </>
  );
}

function Statement(props: { answer: Answer; isStale: boolean; isWorking: boolean }) {
  const { fidelity, statement, types_provisional, next } = props.answer;
  const { Icon, text } = MEANINGS[fidelity];
  const wasStopped = next === "computing" && !props.isWorking;
  return (
    <Tooltip multiline maw={320} label={types_provisional ? `${text} ${PROVISIONAL}` : text}>
      <output
        className={classes.fidelity}
        aria-label="Fidelity"
        data-fidelity={fidelity}
        data-stale={props.isStale || undefined}
      >
        <Icon size={14} aria-hidden />
        <span>
          {wasStopped ? statement.replace("counting the rest", "the rest not counted") : statement}
          {types_provisional && ", types not final"}
        </span>
      </output>
    </Tooltip>
  );
}

export function DatabaseReads({ reads }: { reads: Answer["databases"] }) {
  const times = reads.map(({ at }) => new Date(at));
  if (!times.length) return null;
  const oldest = new Date(Math.min(...times.map(Number)));
  const isToday = oldest.toDateString() === new Date().toDateString();
  const when = oldest.toLocaleString([], {
    timeStyle: "short",
    dateStyle: isToday ? undefined : "medium",
  });
  const refresh = async () => {
    await outcome(api.POST("/api/results/refresh"));
    await readRowsAgain();
  };
  return (
    <>
      <span
        className={classes.quiet}
        title={reads.map(({ node }, n) => `${node}: ${times[n]?.toLocaleString()}`).join("\n")}
      >
        Read at {when}
      </span>
      <Only to="editor">
        {" "}
        <Button
          variant="subtle"
          size="compact-xs"
          leftSection={<IconRefresh size={13} />}
          onClick={() => refresh().catch(notifyError)}
        >
          Refresh
        </Button>
      </Only>
    </>
  );
}
