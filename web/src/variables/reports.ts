import { useMemo } from "react";
import { answer, api, type Schemas } from "../api/client";
import { useAsked } from "../forms/host";
import type { Problem } from "../forms/values";
import { type Column, columnsOf, inFlow, useDesigner, type Value } from "../store";

export interface Report {
  uses: Schemas["Use"][];
  default_problem: Problem | null;
  tried_problem: Problem | null;
}

/** Where each variable is used, and what is wrong with its values. */
export function useReports(isNeeded = true) {
  const revision = useDesigner((state) => state.revision);
  const variables = useDesigner((state) => state.values);
  return useAsked(isNeeded ? JSON.stringify([revision, variables]) : null, () =>
    answer(api.POST("/api/forms/variables", { ...inFlow(), body: { variables } })),
  );
}

/** The columns where a variable is used, or until it is, those of every source. */
export function useColumnsFor(report: Report | undefined): Column[] {
  const states = useDesigner((state) => state.states);
  const used = JSON.stringify(report?.uses.flatMap(({ reads }) => reads ?? []) ?? []);
  return useMemo(() => {
    const now = useDesigner.getState();
    const sources = Object.values(now.cards).flatMap(({ name, type }) =>
      type === "source" ? name : [],
    );
    const ports: string[] = used === "[]" ? sources : JSON.parse(used);
    const columns = ports.flatMap((port) => columnsOf(now, port) ?? []);
    return [...new Map(columns.map((column) => [column.name, column])).values()];
  }, [states, used]);
}

/** A flow file may hold a list or a filter as it is, and an input holds text. */
export function textOf(value: Value | null | undefined): string | undefined {
  if (value === null || value === undefined || typeof value === "string") return value ?? undefined;
  return Array.isArray(value) ? value.join(", ") : JSON.stringify(value);
}
