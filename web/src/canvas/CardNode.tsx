import { Loader } from "@mantine/core";
import { IconAlertCircleFilled, IconInfoCircle, IconPlus } from "@tabler/icons-react";
import { Handle, type NodeProps, NodeToolbar, Position } from "@xyflow/react";
import { memo, useState } from "react";
import type { Problem } from "../api/client";
import { lacksValue, useWording } from "../forms/wording";
import { useAnswers } from "../results/answers";
import { useRuns } from "../run/runs";
import { OperatorIcon } from "../shell/OperatorIcon";
import { useUntrusted } from "../shell/trust";
import { openDialog } from "../shell/ui";
import { type Card, joinPort, type NodeState, useDesigner } from "../store";
import { plural, spoken } from "../words";
import { handlesOf, nameOf } from "./elements";

const LETTERS_KEPT = 4;

/** The card's state, and the words for it. */
function stateOf(card: Card, state: NodeState | undefined, failure?: Problem): [string, string] {
  if (state?.is_disabled) return ["disabled", "Disabled"];
  const unwired = card.slots.find(({ name }) => !card.inputs.some((wire) => wire.slot === name));
  const { problems = [], blocked_by = [], counts = {}, columns = {} } = state ?? {};
  if (unwired && problems.some(({ setting }) => setting === unwired.name)) {
    return ["unfinished", `Connect ${card.slots.length > 1 ? `the ${unwired.name}` : "an"} input`];
  }
  if (!problems.length && failure) {
    return lacksValue(failure) ? ["unfinished", "Needs a value"] : ["broken", "Its preview fails"];
  }
  if (problems.length) {
    const isUnfinished = problems.every(({ message }) =>
      /\bneed(s|ed)\b|has no value|^give |^this is empty/.test(message),
    );
    return isUnfinished
      ? ["unfinished", "Needs setting up"]
      : ["broken", plural(problems.length, "problem")];
  }
  if (blocked_by.length) return ["blocked", `Waiting for ${blocked_by[0]}`];
  if (counts[""] !== undefined) return ["counted", plural(counts[""], "row")];
  if (columns[""]) return ["ready", plural(columns[""].length, "column")];
  return ["ready", state ? "Not previewed yet" : ""];
}

export const CardNode = memo(function CardNode({ id, dragging, isConnectable }: NodeProps) {
  const name = nameOf(id);
  const card = useDesigner((designer) => designer.cards[name]);
  const state = useDesigner((designer) => designer.states[name]);
  const isFaded = useDesigner(({ marking }) => marking && !Object.hasOwn(marking.nodes, name));
  const mark = useDesigner(({ marking }) => marking?.nodes[name]);
  const isRunning = useRuns(({ run }) => run?.state === "running" && run.node === name);
  const isUntrusted = useUntrusted(({ waiting }) =>
    waiting.some(({ node }) => node.split("/")[0] === name),
  );
  // Some problems show only once rows are computed.
  const failure = useAnswers(({ output }) => {
    const first = output.isWorking ? undefined : output.failure?.problems[0];
    return first?.node === name ? first : undefined;
  });
  const [detailsAt, setDetailsAt] = useState<Position | null>(null);
  if (!card) return null;
  const [kind, words] =
    isUntrusted && !state?.is_disabled
      ? ["unfinished", "Not trusted yet"]
      : stateOf(card, state, failure);

  return (
    <div
      className="card"
      data-card={name}
      data-state={kind}
      data-faded={isFaded || undefined}
      onPointerEnter={(event) =>
        setDetailsAt(event.buttons ? null : roomierSide(event.currentTarget))
      }
      onPointerLeave={() => setDetailsAt(null)}
      onPointerDown={() => setDetailsAt(null)}
    >
      <span className="tile">
        {isRunning ? <Loader size={14} /> : <OperatorIcon type={card.type} size={16} />}
      </span>
      <div className="card-text">
        <Title text={card.label ?? name} />
        <span>{card.summary ?? spoken(card.type)}</span>
        <span className="card-state">
          {kind === "broken" && <IconAlertCircleFilled size={12} aria-hidden />}
          {words}
          {Boolean(state?.notices.length) && (
            <IconInfoCircle size={12} role="img" aria-label="Has notices" />
          )}
        </span>
      </div>
      {mark?.text && (
        <span className="card-mark" data-tone={mark.tone} title={mark.text}>
          {mark.text}
        </span>
      )}
      {handlesOf(card).map(({ id, type, position, x, y }) => {
        const port = nameOf(id);
        const addHere = () =>
          openDialog({ kind: "operators", placement: { after: [joinPort(name, port)] } });
        return (
          <Handle
            key={id}
            id={id}
            type={type}
            position={position}
            isConnectable={isConnectable}
            style={{ left: x, top: y }}
            title={
              type === "target" || !isConnectable
                ? spoken(port || "output")
                : `${spoken(port || "output")}: click to add an operator, or drag a wire`
            }
            onClick={(event) => {
              event.stopPropagation();
              if (type === "source" && isConnectable) addHere();
            }}
          >
            {type === "source" && isConnectable && <IconPlus size={12} stroke={2.5} aria-hidden />}
          </Handle>
        );
      })}
      {detailsAt && !dragging && <Details card={card} state={state} side={detailsAt} />}
    </div>
  );
});

/** Cut in the middle, since names that are alike most often differ at the end. */
function Title({ text }: { text: string }) {
  const letters = [...text];
  return (
    <b>
      <span>{letters.slice(0, -LETTERS_KEPT).join("")}</span>
      <span>{letters.slice(-LETTERS_KEPT).join("")}</span>
    </b>
  );
}

function roomierSide(card: Element) {
  const own = card.getBoundingClientRect();
  const canvas = card.closest(".canvas")?.getBoundingClientRect() ?? own;
  return own.top - canvas.top > canvas.bottom - own.bottom ? Position.Top : Position.Bottom;
}

function Details({ card, state, side }: { card: Card; state?: NodeState; side: Position }) {
  const description = useDesigner((designer) => designer.data.nodes[card.name]?.description);
  const said = [...(state?.problems ?? []), ...(state?.notices ?? [])].slice(0, 3);
  const worded = useWording();
  return (
    <NodeToolbar isVisible position={side} offset={14} className="card-details tip" role="tooltip">
      <b>{card.name}</b>
      {typeof description === "string" && <p>{description}</p>}
      {card.summary && <p className="quiet">{card.summary}</p>}
      {said.map(worded).map(({ message, place }) => (
        <p key={`${place}/${message}`}>{place ? `${place}: ${message}` : message}</p>
      ))}
      <dl>
        {Object.keys(state?.columns ?? {}).map((port) => {
          const count = state?.counts[port];
          return (
            <div key={port}>
              <dt>{spoken(port || "output")}</dt>
              <dd>{count === undefined ? "Not counted yet" : plural(count, "row")}</dd>
            </div>
          );
        })}
      </dl>
    </NodeToolbar>
  );
}
