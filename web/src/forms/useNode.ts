import { useMemo, useRef, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { answer, api } from "../api/client";
import { columnsOf, edit, inFlow, joinPort, useDesigner } from "../store";
import { may } from "../team/session";
import { suggestValues, useAsked } from "./host";
import type { Scope } from "./scope";
import { type Column, changed, isSame, type Settings } from "./values";

/**
 * Settings with the changes that the server has not answered yet on top, so that an answer to
 * an earlier keystroke never takes a later one away.
 */
export function useUnanswered<Changes extends object>(
  send: (changes: Changes) => Promise<unknown>,
) {
  const [unanswered, setUnanswered] = useState<Partial<Changes>>({});
  const waiting = useRef(0);
  const change = async (changes: Changes) => {
    setUnanswered((earlier) => ({ ...earlier, ...changes }));
    waiting.current += 1;
    await send(changes);
    waiting.current -= 1;
    if (!waiting.current) setUnanswered({});
  };
  return [unanswered, change] as const;
}

/** The settings that differ, with `undefined` for those that have gone. */
export function differences(before: Settings, after: Settings): Settings {
  const keys = Object.keys({ ...before, ...after }).filter(
    (key) => before[key] !== after[key] && !isSame(before[key], after[key]),
  );
  return Object.fromEntries(keys.map((key) => [key, after[key]]));
}

export function setSettings(node: string, changes: Settings) {
  const settings = Object.fromEntries(
    Object.entries(changes).map(([key, value]) => [key, value ?? null]),
  );
  return { op: "set_settings" as const, node, settings };
}

/** A node's settings, and a way to replace them as the user types. */
export function useSettings(node: string) {
  const saved = useDesigner((state) => state.data.nodes[node]) as Settings | undefined;
  const [unanswered, change] = useUnanswered((changes: Settings) =>
    edit(setSettings(node, changes), { merge: `${node}: ${Object.keys(changes)}` }),
  );
  const values = useMemo(() => changed(saved ?? {}, unanswered), [saved, unanswered]);
  const replace = (next: Settings) => {
    const changes = differences(values, next);
    if (Object.keys(changes).length) void change(changes);
  };
  return [values, replace] as const;
}

const NO_COLUMNS: Column[] = [];

/** `own` stands in for the node's own columns, which are unknown while it has a problem. */
export function useNodeScope(node: string, own?: Column[] | null): Scope {
  const wires = useDesigner((state) => state.cards[node]?.inputs);
  const nodes = useDesigner(
    useShallow((state) =>
      Object.values(state.cards).flatMap(({ name, ports }) =>
        name === node ? [] : ports.map((port) => joinPort(name, port)),
      ),
    ),
  );
  const [now, ...inputs] = useDesigner(
    useShallow((state) =>
      [node, ...(wires ?? []).map((wire) => wire.source)].map((port) => columnsOf(state, port)),
    ),
  );
  const lastKnown = useRef(now);
  lastKnown.current = now ?? lastKnown.current;
  const wired = (wires ?? []).map((wire, index) => ({
    ...wire,
    columns: inputs[index] ?? NO_COLUMNS,
  }));
  const wireOf = (slot: string | null) =>
    slot === null ? undefined : (wired.find((wire) => wire.slot === slot) ?? wired[0]);
  return {
    nodes,
    tables: Object.fromEntries(wired.map((wire) => [wire.source, wire.columns])),
    columnsOf: (slot) =>
      wireOf(slot)?.columns ?? now ?? own ?? lastKnown.current ?? wired[0]?.columns ?? NO_COLUMNS,
    valuesOf: (slot, column) => suggestValues(wireOf(slot)?.source ?? node, column),
  };
}

const NOT_ABOUT_OFFERS = { types: null, sample: null, label: null, description: null };

/** What the server can offer for this node, asked again when it or `about` changes. */
export function useOffers(node: string, about: unknown = true) {
  const saved = useDesigner((state) => state.data.nodes[node]);
  const variables = useDesigner((state) => state.values);
  const defaults = useDesigner((state) => state.data.variables);
  const epoch = useDesigner((state) => state.epoch);
  const key =
    about && may("editor")
      ? JSON.stringify([{ ...saved, ...NOT_ABOUT_OFFERS }, variables, defaults, epoch, about])
      : null;
  const found = useAsked(key, () =>
    answer(api.POST("/api/forms/offers", { ...inFlow(), body: { node, variables } })),
  );
  return about ? found : undefined;
}
