import { Button, Group, Modal, Skeleton, Stack } from "@mantine/core";
import { IconFileExport, IconPlayerPlayFilled } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { ApiError, answer, api, type Problem, type Schemas } from "../api/client";
import { ProblemList } from "../shell/ProblemList";
import { closeDialog } from "../shell/ui";
import { editsDone, inFlow, setValue, useDesigner, type Value } from "../store";
import { VariableInput } from "../variables/VariableInput";
import { capitalised, messageOf, spoken } from "../words";
import { ENGINE_NAMES, type Engine, useEngine } from "./engines";
import { startRun } from "./runs";
import "./run.css";

type Values = Record<string, Value>;
interface Answer {
  values: Values;
  intent?: Schemas["RunIntent"];
  problems: Problem[];
}

function problemsOf(error: unknown): Problem[] {
  if (error instanceof ApiError && error.problems.length) return error.problems;
  return [{ message: messageOf(error), node: null, setting: null, span: null }];
}

/** What a run with the values being tried would use, kept up to date. */
function useIntent(until: string | undefined, engine: Engine) {
  const values = useDesigner((state) => state.values);
  const revision = useDesigner((state) => state.revision);
  const [found, setFound] = useState<Answer>();
  useEffect(() => {
    let isWanted = true;
    editsDone()
      .then(() =>
        answer(
          api.POST("/api/run/intent", { ...inFlow(), body: { variables: values, until, engine } }),
        ),
      )
      .then(
        (intent) => isWanted && setFound({ values, intent, problems: intent.refusals }),
        (error) => isWanted && setFound({ values, problems: problemsOf(error) }),
      );
    return () => {
      isWanted = false;
    };
  }, [values, until, engine, revision]);
  return { ...found, values, isCurrent: found?.values === values };
}

export function RunDialog({ until, afresh }: { until?: string; afresh?: boolean }) {
  const { engine } = useEngine();
  const { intent, problems = [], values, isCurrent } = useIntent(until, engine);
  const [refusal, setRefusal] = useState<Problem[]>([]);
  const [isStarting, setIsStarting] = useState(false);
  const isReady =
    intent &&
    isCurrent &&
    !problems.length &&
    ![...intent.variables, ...intent.targets].some((one) => one.problem);
  const writes = Boolean(intent?.targets.length);

  // Once, so that Enter starts the run, and a value being typed keeps the focus.
  const runButton = useRef<HTMLButtonElement>(null);
  const hasLoaded = Boolean(intent);
  useEffect(() => {
    const timer = setTimeout(() => hasLoaded && runButton.current?.focus());
    return () => clearTimeout(timer);
  }, [hasLoaded]);

  async function start(write: boolean) {
    if (!isReady) return;
    setIsStarting(true);
    try {
      await startRun({
        revision: intent.revision,
        variables: values,
        until,
        write,
        afresh,
        engine,
      });
      closeDialog();
    } catch (error) {
      setRefusal(problemsOf(error));
      setIsStarting(false);
    }
  }

  const scope = until ? `Run up to ${until}` : afresh ? "Clear state and run all" : "Run all";
  const title = engine === "duckdb" ? scope : `${scope} on ${ENGINE_NAMES[engine]}`;
  const all = [...problems, ...refusal];
  return (
    <Modal opened onClose={closeDialog} title={title} size={540} yOffset="10vh">
      <Stack gap="md">
        {all.length > 0 && <ProblemList problems={all} />}
        {!intent && !all.length && <Skeleton height={72} />}
        {intent && intent.variables.length > 0 && (
          <section aria-label="Values">
            <h3 className="section-title">Values</h3>
            <Stack gap="xs">
              {intent.variables.map((variable) => (
                <RunValue key={variable.name} variable={variable} tried={values[variable.name]} />
              ))}
            </Stack>
          </section>
        )}
        {intent && <Targets targets={intent.targets} />}
        <Group gap="xs">
          <Button variant="subtle" color="gray" mr="auto" onClick={closeDialog}>
            Cancel
          </Button>
          {writes && (
            <Button
              variant="default"
              disabled={!isReady || isStarting}
              onClick={() => start(false)}
            >
              Run without writing
            </Button>
          )}
          <Button
            ref={runButton}
            leftSection={<IconPlayerPlayFilled size={13} aria-hidden />}
            disabled={!isReady}
            loading={isStarting}
            onClick={() => start(writes)}
          >
            Run
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

function RunValue({ variable, tried }: { variable: Schemas["PlannedVariable"]; tried?: Value }) {
  const { name, problem, value } = variable;
  const isMissing = value === null && variable.type !== null;
  const error = isMissing ? "The run needs a value for this." : problem && capitalised(problem);
  return (
    <VariableInput
      name={name}
      value={tried === undefined || typeof tried === "string" ? tried : JSON.stringify(tried)}
      error={error ?? undefined}
      onChange={(next) => setValue(name, next)}
    />
  );
}

function Targets({ targets }: { targets: Schemas["PlannedTarget"][] }) {
  return (
    <section aria-label="Targets">
      <h3 className="section-title">Targets</h3>
      {!targets.length && <p className="quiet">None. This run computes rows and writes nothing.</p>}
      <ul className="run-targets">
        {targets.map(({ node, target, mode, problem }) => (
          <li key={node}>
            <IconFileExport size={16} stroke={1.7} aria-hidden />
            <span>
              <b>{target}</b>
              <small data-problem={Boolean(problem)}>{problem ? capitalised(problem) : node}</small>
            </span>
            <span className="count-badge">{spoken(mode)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
