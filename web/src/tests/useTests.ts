/** The open flow's tests. They run one after another as soon as they are listed. */
import { useEffect, useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { notifyError } from "../notify";
import { inFlow } from "../store";
import { messageOf } from "../words";

export type Outcome = Schemas["TestOutcome"];

const failure = (error: unknown): Outcome => ({
  status: "error",
  message: messageOf(error),
  node: null,
  difference: null,
  rows_not_sent: 0,
});

export function useTests() {
  const [list, setList] = useState<Schemas["Tests"]>();
  const [error, setError] = useState<string>();
  const [outcomes, setOutcomes] = useState(new Map<string, Outcome>());
  const [round, setRound] = useState(0);
  const runAll = () => setRound((last) => last + 1);
  const hear = (name: string, outcome: Outcome) =>
    setOutcomes((known) => new Map(known).set(name, outcome));

  useEffect(() => {
    const stop = new AbortController();
    const options = { ...inFlow(), signal: stop.signal };
    async function run() {
      const found = await answer(api.GET("/api/tests", options));
      setList(found);
      setError(undefined);
      setOutcomes(new Map());
      for (const name of found.names) {
        const request = api.POST("/api/tests/run", { ...options, body: { name } });
        const outcome = await answer(request).catch(failure);
        if (stop.signal.aborted) return;
        hear(name, outcome);
      }
    }
    run().catch((cause) => stop.signal.aborted || setError(messageOf(cause)));
    return () => stop.abort();
  }, [round]);

  const about = (name: string) => ({ ...inFlow(), body: { name } });
  const without = (name: string) =>
    setList((now) => now && { ...now, names: now.names.filter((other) => other !== name) });
  return {
    list,
    error,
    outcomes,
    runAll,
    update: (name: string) =>
      answer(api.POST("/api/tests/update", about(name))).then((o) => hear(name, o), notifyError),
    remove: (name: string) =>
      answer(api.POST("/api/tests/delete", about(name))).then(() => without(name), notifyError),
    adopt: (folder: string) =>
      answer(api.POST("/api/tests/adopt", about(folder))).then(runAll, notifyError),
  };
}

export type Tests = ReturnType<typeof useTests>;
