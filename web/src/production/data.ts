import { useCallback, useEffect, useRef, useState } from "react";
import type { Schemas } from "../api/client";
import { messageOf } from "../words";

export type Run = Schemas["Run"];
export type Version = Schemas["Version"];
export type Remark = Schemas["Remark"];

const MS_WHILE_BUSY = 700;
const MS_WHILE_QUIET = 5000;

export const ofFlow = (flow: string) => ({ params: { query: { flow } } });
export const withId = (id: number) => ({ params: { path: { id } } });

/**
 * The answer to a request, made again when `key` changes or on `reload`.
 * With `isBusy` it is also kept fresh: often while that holds, and else now and then.
 */
export function useFetched<Data>(
  key: string,
  ask: () => Promise<Data>,
  isBusy?: (data: Data) => boolean,
) {
  const [found, setFound] = useState<{ key: string; data?: Data; error?: string }>();
  const [turn, setTurn] = useState(0);
  const latest = useRef({ ask, isBusy });
  latest.current = { ask, isBusy };
  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    async function look(isFirst: boolean) {
      const { ask, isBusy } = latest.current;
      let pause = MS_WHILE_QUIET;
      try {
        if (isFirst || !document.hidden) {
          const data = await ask();
          if (isWanted) setFound({ key, data });
          if (isBusy?.(data)) pause = MS_WHILE_BUSY;
        }
      } catch (cause) {
        const error = messageOf(cause);
        if (isWanted) setFound((old) => ({ ...(old?.key === key && old), key, error }));
      }
      if (isWanted && isBusy) timer = window.setTimeout(() => look(false), pause);
    }
    void look(true);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, turn]);
  const reload = useCallback(() => setTurn((count) => count + 1), []);
  const current = found?.key === key ? found : undefined;
  return { data: current?.data, error: current?.error, last: found?.data, reload };
}

export const moment = (time: string, timeZone?: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", timeZone });

export const spelt = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value);

export const whoStarted = (run: Run) =>
  ({
    api: `${run.started_by}, by the API`,
    form: run.started_by,
    designer: `${run.started_by}, in the designer`,
    manual: `${run.started_by}, with a schedule's values`,
    schedule: `Schedule “${run.started_by}”`,
  })[run.origin];
