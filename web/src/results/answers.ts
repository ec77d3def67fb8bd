/** The socket to the server, and the latest that it has said about each side. */

import { create } from "zustand";
import { type Schemas, socketAddress } from "../api/client";
import { refreshStates, useDesigner } from "../store";
import { RowCache } from "./RowCache";
import type { Answer, Side } from "./requests";

export type Question = Schemas["Question"];

export interface Shown {
  /** The question that the answer is to, which is an earlier one while the answer is stale. */
  question: Question;
  answer: Answer;
  rows: RowCache;
  reach: number;
}

export interface SideState {
  id: number;
  question?: Question;
  shown?: Shown;
  isStale: boolean;
  isWorking: boolean;
  /** Undefined until the work has gone on long enough to report; null if the share is unknown. */
  progress?: number | null;
  failure?: Schemas["Failed"];
  changes?: Schemas["Changes"];
}

const IDLE: SideState = { id: 0, isStale: false, isWorking: false };
const SIDES = ["output", "input"] as const;
const MS_BEFORE_RECONNECTING = 1500;
const LOST = "The server does not answer. Is Prepline still running?";

export const useAnswers = create<Record<Side, SideState>>(() => ({ input: IDLE, output: IDLE }));

let socket: WebSocket | null = null;
let lastId = 0;

function update(side: Side, change: Partial<SideState>) {
  useAnswers.setState((state) => ({ [side]: { ...state[side], ...change } }));
}

/** Replace the side's question. Its rows stay, marked as stale, until new ones come. */
export function ask(side: Side, question: Question) {
  const before = useAnswers.getState()[side];
  before.shown?.rows.close();
  // A failure stays while its setting is being typed, so that it does not blink at each key.
  const failure = before.question?.reference === question.reference ? before.failure : undefined;
  const waiting = { isStale: true, isWorking: true, progress: undefined, failure };
  update(side, { id: ++lastId, question, ...waiting });
  send(side);
}

export function forget(side: Side) {
  const { shown, question } = useAnswers.getState()[side];
  shown?.rows.close();
  useAnswers.setState({ [side]: IDLE });
  if (question) send(side);
}

export function computeExact(side: Side) {
  const { question } = useAnswers.getState()[side];
  if (!question) return;
  // The rows on show are no less true than they were, so they are not stale.
  const asked = { ...question, is_exact: true };
  update(side, {
    id: ++lastId,
    question: asked,
    isWorking: true,
    progress: null,
    failure: undefined,
  });
  send(side);
}

export function cancel(side: Side) {
  update(side, { id: ++lastId, isWorking: false, progress: undefined });
  send(side);
}

function send(side: Side) {
  const { id, question, isWorking } = useAnswers.getState()[side];
  if (!post({ id, side, question: isWorking ? question : null }) && isWorking) connect();
}

// A changed setting nearly always outdates the work under way, which would slow its own rows down.
let paused: [Side, number][] = [];
useDesigner.subscribe(({ isSetting }, before) => {
  if (isSetting === before.isSetting) return;
  const sides = useAnswers.getState();
  for (const [side, id] of paused) if (sides[side].id === id) send(side);
  const isPausable = (side: Side) => sides[side].isWorking && !sides[side].question?.is_exact;
  paused = isSetting ? SIDES.filter(isPausable).map((side) => [side, sides[side].id]) : [];
  for (const [side, id] of paused) post({ id, side, question: null });
});

function post(message: Schemas["Ask"]) {
  const isOpen = socket?.readyState === WebSocket.OPEN;
  if (isOpen) socket?.send(JSON.stringify(message));
  return isOpen;
}

export function connect() {
  if (socket) return;
  socket = new WebSocket(socketAddress("/api/results/socket", {}));
  // The server forgets a socket's answers when it closes, so each question is asked anew.
  socket.onopen = () => forEachQuestion(ask);
  socket.onmessage = (event) => hear(JSON.parse(event.data));
  socket.onclose = () => {
    socket = null;
    const problems = [{ message: LOST, node: null, setting: null, span: null }];
    forEachQuestion((side) => {
      hear({
        id: useAnswers.getState()[side].id,
        side,
        news: { kind: "failed", problems, changes: [] },
      });
      update(side, { isStale: true });
      setTimeout(connect, MS_BEFORE_RECONNECTING);
    });
  };
}

function forEachQuestion(act: (side: Side, question: Question) => void) {
  for (const side of SIDES) {
    const { question } = useAnswers.getState()[side];
    if (question) act(side, question);
  }
}

function hear({ id, side, news }: Schemas["Reply"]) {
  const { id: latest, question, shown } = useAnswers.getState()[side];
  if (id !== latest || !question) return;
  const over = { isWorking: false, progress: undefined };
  switch (news.kind) {
    case "answer": {
      shown?.rows.close();
      const next = { question, answer: news, rows: new RowCache(news), reach: news.reach };
      return update(side, { shown: next, isStale: false, failure: undefined });
    }
    case "changes":
      return update(side, { changes: news });
    case "progress":
      return update(side, { progress: news.share, failure: undefined });
    case "finished": {
      // A Python node's columns are known only after its first preview.
      const lacksColumns = useDesigner.getState().states[question.node]?.columns[""] === undefined;
      if (shown?.answer.fidelity === "exact" || lacksColumns) void refreshStates();
      return update(side, { ...over, shown: shown && { ...shown, reach: news.reach } });
    }
    case "failed": {
      // While a setting is half typed, the node's last rows are a help. Another node's are not.
      const isOwn = shown?.question.reference === question.reference;
      return update(side, { ...over, failure: news, shown: isOwn ? shown : undefined });
    }
  }
}
