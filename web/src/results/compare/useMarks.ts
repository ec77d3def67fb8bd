import { useEffect } from "react";
import { answer, api } from "../../api/client";
import { inFlow, type Mark, mark, unmark } from "../../store";
import { useRequest } from "../requests";
import { useComparing, useSides } from "./state";

export const MS_AT_REST = 150;

const MARKS: Record<string, Mark> = {
  rows: { text: "Rows differ", tone: "warning" },
  columns: { text: "Columns differ", tone: "warning" },
  added: { text: "New node", tone: "good" },
  unknown: { text: "Fails on one side", tone: "danger" },
};

/** While comparing, marks the nodes whose results differ. Gives each node's verdict. */
export function useMarks() {
  const isOn = useComparing((state) => state.isOn);
  const { sides, version } = useSides();
  const { data, isLoading } = useRequest(
    isOn && [sides, version],
    (signal) => answer(api.POST("/api/compare/nodes", { ...inFlow(), body: sides, signal })),
    MS_AT_REST,
  );
  const verdicts = isLoading ? undefined : data;
  useEffect(() => {
    const marks = Object.entries(verdicts ?? {}).flatMap(([node, verdict]) =>
      MARKS[verdict] ? [[node, MARKS[verdict]] as const] : [],
    );
    if (marks.length) mark({ by: "compare", nodes: Object.fromEntries(marks) });
    return () => unmark("compare");
  }, [verdicts]);
  return verdicts;
}

export type Verdicts = ReturnType<typeof useMarks>;
