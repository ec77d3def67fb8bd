import { NativeSelect } from "@mantine/core";
import { IconTable } from "@tabler/icons-react";
import { useEffect, useLayoutEffect, useState } from "react";
import { Message } from "../shell/Message";
import { Splitter } from "../shell/Splitter";
import { type Card, joinPort, splitPort, useDesigner } from "../store";
import { useMay } from "../team/session";
import { spoken } from "../words";
import { ask, connect, forget, useAnswers } from "./answers";
import { useChosen } from "./chosen";
import { CompareView } from "./compare/CompareView";
import { useComparing } from "./compare/state";
import { useMarks, type Verdicts } from "./compare/useMarks";
import { Details } from "./details/Details";
import { ChangeEditor } from "./edits/ChangeEditor";
import { LeaveDialog } from "./edits/LeaveDialog";
import { askAboutPending, type Change, changesToPreview, usePending } from "./edits/pending";
import classes from "./pane.module.css";
import type { Side } from "./requests";
import { SideView, type Tab } from "./SideView";
import { CloseButton, Toolbar } from "./Toolbar";
import { useTracing } from "./trace/state";
import { TracePanel } from "./trace/TracePanel";
import { useView } from "./view";

/** The selected node's input and output. It fills its parent. */
export function ResultsPane() {
  const card = useDesigner((state) => (state.selected ? state.cards[state.selected] : undefined));
  const [isExpanded, setExpanded] = useState(false);
  const isComparing = useComparing((state) => state.isOn);
  const verdicts = useMarks();
  useEffect(connect, []);
  return (
    <div className={`${classes.pane} nokey`} data-expanded={(card && isExpanded) || undefined}>
      {card ? (
        <NodeResults {...{ card, verdicts, isExpanded }} onExpand={setExpanded} />
      ) : isComparing ? (
        <CompareView verdicts={verdicts} />
      ) : (
        <>
          <div className={classes.corner}>
            <CloseButton />
          </div>
          <Message icon={IconTable} title="Select a node to see its rows">
            They follow every edit, and always say how true they are.
          </Message>
        </>
      )}
      <ChangeEditor />
      <LeaveDialog />
    </div>
  );
}

interface Props {
  card: Card;
  verdicts: Verdicts;
  isExpanded: boolean;
  onExpand: (isExpanded: boolean) => void;
}

// A tab needs a value, and the main port's name is empty.
const MAIN_TAB = ".";

function NodeResults({ card, verdicts, isExpanded, onExpand }: Props) {
  const node = card.name;
  const chosenMode = useView((state) => (card.inputs.length ? state.mode : "output"));
  const isComparing = useComparing((state) => state.isOn);
  const { direction, side: tracedSide } = useTracing();
  // A trace takes the room of the other side.
  const mode = direction && chosenMode === "both" ? tracedSide : chosenMode;
  const split = useView((state) => state.split);
  const pending = usePending();
  const port = card.ports.includes(pending.port) ? pending.port : "";
  const [wantedInput, setInput] = useState("");
  const { inputs, ports } = useTabs(card);
  const input = (inputs.find(({ value }) => value === wantedInput) ?? inputs[0])?.value;
  const main = mode === "input" ? "input" : "output";
  // A change below an output node would never reach its target.
  const canEdit = useMay("editor") && card.type !== "output";

  useQuestion("output", node, mode !== "input" && joinPort(node, port), changesToPreview(pending));
  useQuestion("input", node, mode !== "output" && input, []);
  // A selection belongs to these rows.
  useLayoutEffect(() => useChosen.setState({ chosen: null }), [node, port, input, chosenMode]);

  async function choosePort(tab: string) {
    if (await askAboutPending()) usePending.setState({ port: tab === MAIN_TAB ? "" : tab });
  }

  const toolbar = <Toolbar {...{ card, mode, main, canEdit, isExpanded, onExpand }} />;
  if (isComparing) {
    return (
      <>
        {toolbar}
        <div className={classes.body}>
          <CompareView reference={joinPort(node, port)} verdicts={verdicts}>
            {ports.length > 1 && (
              <NativeSelect
                aria-label="Port"
                data={ports.map(({ value, label }) => ({ value, label }))}
                value={port || MAIN_TAB}
                onChange={(event) => choosePort(event.currentTarget.value)}
              />
            )}
          </CompareView>
        </div>
      </>
    );
  }
  return (
    <>
      {toolbar}
      <div className={classes.body}>
        <div className={classes.sides}>
          {mode !== "output" && input && (
            <SideView
              side="input"
              node={node}
              tabs={inputs}
              tab={input}
              onTab={setInput}
              canEdit={false}
              isMain={main === "input"}
              style={mode === "both" ? { flex: `0 0 ${100 - split}%` } : undefined}
            />
          )}
          {mode === "both" && (
            <Splitter
              label="Width of the output"
              side="right"
              share={split}
              range={[15, 85]}
              onChange={(share) => useView.setState({ split: share })}
            />
          )}
          {mode !== "input" && (
            <SideView
              side="output"
              node={node}
              tabs={ports}
              tab={port || MAIN_TAB}
              onTab={choosePort}
              canEdit={canEdit}
              isMain
            />
          )}
          {direction && <TracePanel side={main} direction={direction} />}
        </div>
        <Details node={node} main={main} canEdit={canEdit} />
      </div>
    </>
  );
}

function useTabs(card: Card): { inputs: Tab[]; ports: Tab[] } {
  const cards = useDesigner((state) => state.cards);
  const known = useDesigner((state) =>
    state.areStatesOld ? undefined : state.states[card.name]?.counts,
  );
  const told = useAnswers(({ output: { shown, isStale } }) =>
    isStale || shown?.question.changes.length ? undefined : shown?.answer.port_counts,
  );
  const wires = new Map(card.inputs.toReversed().map((wire) => [wire.source, wire.slot]));
  const inputs = [...new Set(card.inputs.map(({ source }) => source))].map((source) => {
    const [name, port] = splitPort(source);
    const label = joinPort(cards[name]?.label ?? name, port);
    return {
      value: source,
      label: card.slots.length > 1 ? `${spoken(wires.get(source) ?? "")}: ${label}` : label,
    };
  });
  const ports = card.ports.map((port) => ({
    value: port || MAIN_TAB,
    label: port ? spoken(port) : "Result",
    count: told?.[port] ?? known?.[port],
  }));
  return { inputs, ports };
}

/** Keeps a side's question up to date. Without a reference, the side is not shown. */
function useQuestion(
  side: Side,
  node: string,
  reference: string | false | undefined,
  changes: Change[],
) {
  const flow = useDesigner((state) => state.path);
  const variables = useDesigner((state) => state.values);
  const logic = useDesigner((state) => state.logic);
  const epoch = useDesigner((state) => state.epoch);
  const changesKey = JSON.stringify(changes);
  // Before the page paints, so that the server works while it does.
  // Each of these can change the rows.
  useLayoutEffect(() => {
    if (reference) ask(side, { flow, node, reference, variables, changes });
    else forget(side);
  }, [side, flow, node, reference, variables, changesKey, logic, epoch]);
  useEffect(() => () => forget(side), [side]);
}
