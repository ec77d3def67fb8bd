/** What the forms take from the server and the open flow. */

import { useEffect, useMemo, useRef, useState } from "react";
import { create } from "zustand";
import { answer, api } from "../api/client";
import { notifyError } from "../notify";
import { inFlow, useDesigner } from "../store";
import { may } from "../team/session";
import type { VariableEntry, Vocabulary } from "./model";
import type { Problem } from "./values";

const MILLISECONDS_OF_CALM = 450;
const useLoaded = create<{ vocabulary?: Vocabulary }>(() => ({}));
let isLoading = false;

function loadVocabulary() {
  if (isLoading) return;
  isLoading = true;
  answer(api.GET("/api/forms")).then(
    (vocabulary) => useLoaded.setState({ vocabulary }),
    (error) => {
      isLoading = false;
      notifyError(error);
    },
  );
}

// Once a flow has been drawn, so that the first form opens at once and the page no later.
const stopWaiting = useDesigner.subscribe((state) => {
  if (state.areStatesOld) return;
  stopWaiting();
  loadVocabulary();
});

/** Forms, condition operators and functions. They are fetched once. */
export function useVocabulary(): Vocabulary | undefined {
  useEffect(loadVocabulary, []);
  return useVocabularyIfLoaded();
}

export const useVocabularyIfLoaded = () => useLoaded((state) => state.vocabulary);

export function useVariableEntries(): VariableEntry[] {
  const variables = useDesigner((state) => state.data.variables);
  return useMemo(
    () => Object.entries(variables).map(([name, { type }]) => ({ name, type })),
    [variables],
  );
}

export const logicWithout = (logic: string, removed: number) =>
  answer(api.POST("/api/forms/logic", { body: { logic, removed } }));

export const readPasted = (text: string) =>
  answer(api.POST("/api/forms/pasted", { body: { text } }));

export async function suggestValues(node: string, column: string): Promise<string[]> {
  if (!may("editor")) return [];
  const body = { node, column, variables: useDesigner.getState().values };
  return answer(api.POST("/api/forms/values", { ...inFlow(), body })).catch(() => []);
}

/**
 * The latest answer to a request that is made again whenever `key` changes, one at a time.
 * A failure keeps the last answer: these only add to a form, and the page reports a lost server.
 */
export function useAsked<Answer>(
  key: string | null,
  ask: () => Promise<Answer>,
): Answer | undefined {
  const [found, setFound] = useState<Answer>();
  const latest = useRef(ask);
  const turn = useRef<Promise<unknown>>(Promise.resolve());
  latest.current = ask;
  useEffect(() => {
    if (key === null) return;
    let isWanted = true;
    turn.current = turn.current.then(async () => {
      if (isWanted) await latest.current().then(setFound, () => undefined);
    });
    return () => {
      isWanted = false;
    };
  }, [key]);
  return found;
}

/** A problem goes at once, but comes only after a pause, so that typing does not flash red. */
export function useCalm(problems: Problem[], typing?: unknown): Problem[] {
  const [settled, setSettled] = useState(problems);
  const key = JSON.stringify(problems);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(problems), MILLISECONDS_OF_CALM);
    return () => clearTimeout(timer);
  }, [key, typing]);
  return problems.filter((problem) =>
    settled.some((old) => (old.setting ?? "") === (problem.setting ?? "")),
  );
}
