import { useMemo } from "react";
import type { Schemas } from "../api/client";
import { useDesigner } from "../store";
import { sketchColumns, useRequest } from "./requests";

/** Histograms wait for a pause, so that they never compete with the rows of the next edit. */
const MS_OF_PAUSE = 250;

/** The sketches of an answer's columns, each fetched when it first comes into view. */
export function useSketches(key: string, isWanted: boolean, inView: string[]) {
  // Each answer starts with none.
  const known = useMemo(() => new Map<string, Schemas["Sketch"]>(), [key]);
  const missing = inView.filter((name) => !known.has(name));
  const isSending = useDesigner((state) => state.isSending);
  const { data } = useRequest(
    isWanted && !isSending && missing.length > 0 && [key, missing],
    async (signal) => {
      const { columns, basis } = await sketchColumns(key, missing, signal);
      for (const sketch of columns) known.set(sketch.column, sketch);
      return { sketches: known, from: basis.statement };
    },
    MS_OF_PAUSE,
  );
  return { sketches: data?.sketches, from: data?.from ?? "", areOld: data?.sketches !== known };
}
