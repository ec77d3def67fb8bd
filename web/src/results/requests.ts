/** More of an answer that came over the socket. Giving up a request stops its work. */

import { useEffect, useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { messageOf } from "../words";

export type Answer = Schemas["Answer"];
export type Side = Schemas["Ask"]["side"];

const about = (key: string, signal?: AbortSignal) => ({ params: { path: { key } }, signal });

export const readPage = (key: string, body: Schemas["PageWanted"], signal?: AbortSignal) =>
  answer(api.POST("/api/results/{key}/page", { ...about(key, signal), body }));

export const searchRows = (key: string, body: Schemas["Sought"], signal: AbortSignal) =>
  answer(api.POST("/api/results/{key}/search", { ...about(key, signal), body }));

export const sketchColumns = (key: string, columns: string[], signal: AbortSignal) =>
  answer(api.POST("/api/results/{key}/sketch", { ...about(key, signal), body: { columns } }));

export const profileCells = (key: string, body: Schemas["Cells"], signal: AbortSignal) =>
  answer(api.POST("/api/results/{key}/profile", { ...about(key, signal), body }));

export const traceRows = (key: string, body: Schemas["TraceWanted"], signal: AbortSignal) =>
  answer(api.POST("/api/results/{key}/trace", { ...about(key, signal), body }));

export function profileQuery(key: string, allRows: boolean, signal: AbortSignal) {
  const params = { path: { key }, query: { all_rows: allRows } };
  return answer(api.POST("/api/results/{key}/query-profile", { params, signal }));
}

export async function downloadRows(
  key: string,
  body: Schemas["DownloadWanted"],
  signal: AbortSignal,
) {
  const options = { ...about(key, signal), body, parseAs: "blob" as const };
  const request = api.POST("/api/results/{key}/download", options);
  const file = await answer(request);
  return { file, summary: (await request).response.headers.get("Prepline-Summary") ?? "" };
}

interface Fetched<Data> {
  /** The latest that has come. While loading, it is from an earlier request. */
  data?: Data;
  error?: string;
  isLoading: boolean;
}

/** Makes the request once `subject` has stood still for `delay` ms. Null asks for nothing. */
export function useRequest<Data>(
  subject: unknown,
  request: (signal: AbortSignal) => Promise<Data>,
  delay = 0,
): Fetched<Data> {
  const key = subject ? JSON.stringify(subject) : null;
  const [last, setLast] = useState<{ key?: string; data?: Data; error?: string }>({});
  useEffect(() => {
    if (key === null) return;
    const stop = new AbortController();
    const timer = setTimeout(async () => {
      const outcome = await request(stop.signal).then(
        (data) => ({ data }),
        (error) => ({ error: messageOf(error) }),
      );
      if (!stop.signal.aborted) setLast({ key, ...outcome });
    }, delay);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [key]);
  const isLoading = last.key !== key;
  return { data: last.data, error: isLoading ? undefined : last.error, isLoading };
}
