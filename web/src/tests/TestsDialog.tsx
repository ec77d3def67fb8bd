import { Button, Loader, Modal } from "@mantine/core";
import {
  IconAlertTriangleFilled,
  IconCircleCheckFilled,
  IconCircleXFilled,
  IconPin,
  IconPlayerPlay,
  IconTrash,
} from "@tabler/icons-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import { goTo } from "../canvas/viewport";
import { useRequest } from "../results/requests";
import { Message } from "../shell/Message";
import { closeDialog } from "../shell/ui";
import { inFlow, splitPort, useDesigner } from "../store";
import { useMay } from "../team/session";
import { capitalised, plural } from "../words";
import { RowDiff } from "./RowDiff";
import classes from "./tests.module.css";
import { type Outcome, type Tests, useTests } from "./useTests";

const STATES = {
  passed: { Icon: IconCircleCheckFilled, label: "Passed" },
  updated: { Icon: IconCircleCheckFilled, label: "Updated" },
  failed: { Icon: IconCircleXFilled, label: "Failed" },
  error: { Icon: IconAlertTriangleFilled, label: "Cannot run" },
};

const isBad = (outcome?: Outcome) => outcome?.status === "failed" || outcome?.status === "error";

export function TestsDialog({ test }: { test?: string }) {
  const tests = useTests();
  const { list, error, outcomes } = tests;
  const [chosen, choose] = useState(test);
  const names = list?.names ?? [];
  const bad = names.filter((name) => isBad(outcomes.get(name)));
  const shown = names.find((name) => name === chosen) ?? bad[0] ?? names[0];
  const done = names.filter((name) => outcomes.has(name)).length;
  const tally = `${done - bad.length} of ${plural(names.length, "test")} passed`;
  return (
    <Modal opened onClose={closeDialog} title="Tests" size={names.length ? 1040 : 560}>
      {list?.orphans.map((folder) => (
        <Orphan key={folder} folder={folder} tests={tests} />
      ))}
      {error && (
        <Message icon={IconAlertTriangleFilled} title="The tests cannot be listed" isError>
          {error}
        </Message>
      )}
      {!list && !error && <Loader size="sm" role="status" aria-label="Listing the tests" />}
      {list && !shown && (
        <Message icon={IconPin} title="No tests yet">
          Select some rows of a node, and choose Pin as test. The source rows behind them are saved
          beside the flow, so you will know when an edit changes the result.
        </Message>
      )}
      {shown && (
        <div className={classes.panes}>
          <div className={classes.list}>
            <header>
              <span role="status">{done < names.length ? "Running…" : tally}</span>
              <Button
                variant="default"
                size="compact-xs"
                leftSection={<IconPlayerPlay size={13} aria-hidden />}
                onClick={tests.runAll}
              >
                Run again
              </Button>
            </header>
            <ul aria-label="Tests">
              {names.map((name) => (
                <li key={name}>
                  <button
                    type="button"
                    className="list-choice"
                    aria-current={name === shown}
                    onClick={() => choose(name)}
                  >
                    <State outcome={outcomes.get(name)} />
                    <span>{name}</span>
                  </button>
                </li>
              ))}
            </ul>
            <p className="quiet">In {list?.folder}. No real source or target is touched.</p>
          </div>
          <Details key={shown} name={shown} tests={tests} onUpdate={() => choose(shown)} />
        </div>
      )}
    </Modal>
  );
}

function State({ outcome }: { outcome?: Outcome }) {
  if (!outcome) return <Loader size={15} role="img" aria-label="Running" />;
  const { Icon, label } = STATES[outcome.status];
  return <Icon size={16} role="img" aria-label={label} data-status={outcome.status} />;
}

function Orphan({ folder, tests }: { folder: string; tests: Tests }) {
  return (
    <p className={classes.orphan}>
      <span>The tests in {folder} have no flow. Was this one renamed?</span>
      {useMay("editor") && (
        <Button variant="default" size="compact-xs" onClick={() => tests.adopt(folder)}>
          Use them for this flow
        </Button>
      )}
    </p>
  );
}

function Details({ name, tests, onUpdate }: { name: string; tests: Tests; onUpdate: () => void }) {
  const outcome = tests.outcomes.get(name);
  const mayEdit = useMay("editor");
  const [isDeleting, setDeleting] = useState(false);
  const node = splitPort(outcome?.node ?? "")[0];
  const isOnCanvas = useDesigner((state) => Object.hasOwn(state.cards, node));
  const difference = outcome?.status === "failed" ? outcome.difference : null;
  const update = () => {
    onUpdate();
    void tests.update(name);
  };
  return (
    <section className={classes.details} aria-label={`Test ${name}`}>
      <header>
        <h3>{name}</h3>
        {isOnCanvas && (
          <Button variant="subtle" size="compact-xs" onClick={() => goTo(node)}>
            Go to {outcome?.node}
          </Button>
        )}
        <span className={classes.gap} />
        {mayEdit && difference && !isDeleting && (
          <Button size="compact-sm" onClick={update}>
            Update expected rows
          </Button>
        )}
        {isDeleting && (
          <Button color="red.9" size="compact-sm" onClick={() => tests.remove(name)}>
            Delete for good
          </Button>
        )}
        {mayEdit && (
          <Button
            variant="default"
            size="compact-sm"
            leftSection={!isDeleting && <IconTrash size={14} aria-hidden />}
            onClick={() => setDeleting(!isDeleting)}
          >
            {isDeleting ? "Keep it" : "Delete"}
          </Button>
        )}
      </header>
      {outcome && (
        <p className={classes.verdict} data-status={outcome.status}>
          <b>{STATES[outcome.status].label}.</b>{" "}
          {capitalised(outcome.message) || "The node gives the expected rows."}
        </p>
      )}
      {difference?.rows.length ? (
        <RowDiff difference={difference} />
      ) : (
        outcome && <File name={name} status={outcome.status} />
      )}
      {difference && Boolean(outcome?.rows_not_sent) && (
        <p className="quiet">And {plural(outcome?.rows_not_sent ?? 0, "more row")}.</p>
      )}
    </section>
  );
}

function File({ name, status }: { name: string; status: string }) {
  const { data, error } = useRequest([name, status], (signal) =>
    answer(api.POST("/api/tests/text", { ...inFlow(), body: { name }, signal })),
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard
    <section className={classes.file} aria-label="The test's file" tabIndex={0}>
      <pre>{error ?? data?.text}</pre>
    </section>
  );
}
