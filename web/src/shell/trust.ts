/** Python code from elsewhere runs only once the user has read and trusted it. */
import { useEffect } from "react";
import { create } from "zustand";
import { answer, api, type Schemas } from "../api/client";
import { notifyError } from "../notify";
import { inFlow, inTurn, readRowsAgain, useDesigner } from "../store";
import { useIsTeam } from "../team/session";

export type Code = Schemas["Code"];
const NONE: Code[] = [];

export const useUntrusted = create<{ waiting: Code[] }>(() => ({ waiting: NONE }));

export function useWatchForCode() {
  const isTeam = useIsTeam(); // there an admin allows Python, or does not
  const mayHoldCode = useDesigner(
    ({ cards }) =>
      !isTeam && Object.values(cards).some(({ type }) => type === "python" || type === "subflow"),
  );
  const logic = useDesigner((state) => state.logic);
  const variables = useDesigner((state) => state.values);
  const epoch = useDesigner((state) => state.epoch);
  useEffect(() => {
    if (!mayHoldCode) return;
    const stop = new AbortController();
    const look = () =>
      answer(
        api.POST("/api/trust/waiting", { ...inFlow(), body: { variables }, signal: stop.signal }),
      ).then(
        (waiting) => useUntrusted.setState({ waiting }),
        () => undefined, // the status check reports a lost server
      );
    void look();
    addEventListener("focus", look, stop); // a subflow's file may have changed meanwhile
    return () => stop.abort();
  }, [mayHoldCode, logic, variables, epoch]);
  useEffect(() => () => useUntrusted.setState({ waiting: NONE }), [mayHoldCode]);
}

export async function trust(codes: Code[]) {
  const body = { codes: codes.map(({ code }) => code) };
  await answer(api.POST("/api/trust", { body })).then(readRowsAgain, notifyError);
}

/** In turn with the edits, so that the code is trusted before the flow holds it. */
export const trustTyped = (before: string, after: string) =>
  inTurn(() => answer(api.POST("/api/trust/typed", { body: { before, after } }))).catch(
    notifyError,
  );
