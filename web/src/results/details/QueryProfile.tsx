import { Button, CopyButton, Group, Loader, Modal, Tabs, Text } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { OperatorIcon } from "../../shell/OperatorIcon";
import { useAnswers } from "../answers";
import { profileQuery, type Side, useRequest } from "../requests";
import classes from "./details.module.css";

function duration(seconds: number): string {
  return seconds < 1
    ? `${(1000 * seconds).toFixed(seconds < 0.01 ? 1 : 0)} ms`
    : `${seconds.toFixed(2)} s`;
}

export function QueryProfile(props: { side: Side; node: string; onClose: () => void }) {
  const key = useAnswers((state) => state[props.side].shown?.answer.key) ?? "";
  const [allRows, setAllRows] = useState(false);
  const { data, error, isLoading } = useRequest([key, allRows], (signal) =>
    profileQuery(key, allRows, signal),
  );
  return (
    <Modal opened size={860} title={`Performance of ${props.node}`} onClose={props.onClose}>
      {isLoading && (
        <Group role="status" h={160} justify="center" gap="xs">
          <Loader size="xs" />
          <Text size="sm" c="dimmed">
            Timing each step. Close this to cancel.
          </Text>
        </Group>
      )}
      {error && (
        <Text role="alert" size="sm" c="var(--danger)">
          {error}
        </Text>
      )}
      {data && !isLoading && (
        <Tabs defaultValue="steps" keepMounted={false}>
          <Group justify="space-between" mb="xs">
            <Text size="sm">
              The whole query took <b>{duration(data.seconds)}</b>
              {data.is_exact ? ", on all rows." : `. ${data.statement}.`}
            </Text>
            {!data.is_exact && (
              <Button variant="default" onClick={() => setAllRows(true)}>
                Profile on all rows
              </Button>
            )}
          </Group>
          <Tabs.List mb="sm">
            <Tabs.Tab value="steps">Steps</Tabs.Tab>
            <Tabs.Tab value="sql">SQL</Tabs.Tab>
            <Tabs.Tab value="plan">Engine's plan</Tabs.Tab>
          </Tabs.List>
          <Tabs.Panel value="steps">
            <Steps steps={data.steps} />
          </Tabs.Panel>
          <Tabs.Panel value="sql">
            <Listing text={data.sql} />
          </Tabs.Panel>
          <Tabs.Panel value="plan">
            <Listing text={data.plan} isDrawing />
          </Tabs.Panel>
        </Tabs>
      )}
    </Modal>
  );
}

function Steps({ steps }: { steps: Schemas["StepProfile"][] }) {
  const slowest = Math.max(...steps.map((step) => step.seconds));
  return (
    <>
      <table className={classes.steps}>
        <thead>
          <tr>
            <th>Node</th>
            <th>Rows in</th>
            <th>Rows out</th>
            <th>Time</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {steps.map((step) => (
            <tr key={step.name}>
              <th scope="row">
                <OperatorIcon type={step.operator} size={15} /> {step.name}
              </th>
              <td>{step.rows_in?.toLocaleString("en-US") ?? "–"}</td>
              <td>{step.rows_out.toLocaleString("en-US")}</td>
              <td>{step.was_ready ? "already computed" : duration(step.seconds)}</td>
              <td>
                {!step.was_ready && <i style={{ width: `${(100 * step.seconds) / slowest}%` }} />}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Text size="xs" c="dimmed" mt="sm">
        Each step is timed alone, without checkpoints. The whole query is often quicker than their
        sum, because the engine merges steps and skips rows that it does not need.
      </Text>
    </>
  );
}

function Listing({ text, isDrawing }: { text: string; isDrawing?: boolean }) {
  return (
    <div className={classes.listing}>
      <CopyButton value={text}>
        {({ copied, copy }) => (
          <Button variant="default" size="compact-xs" onClick={copy}>
            {copied ? "Copied" : "Copy"}
          </Button>
        )}
      </CopyButton>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it */}
      <pre tabIndex={0} style={isDrawing ? { lineHeight: 1.15 } : undefined}>
        {text}
      </pre>
    </div>
  );
}
