import { create } from "zustand";
import type { Schemas } from "../../api/client";
import { useDesigner } from "../../store";
import { useChosen } from "../chosen";
import { stopComparing } from "../compare/state";
import type { Side } from "../requests";

export type Direction = Schemas["TraceWanted"]["direction"];

/** While there is a direction, the trace follows the rows that are selected on this side. */
export const useTracing = create<{ direction: Direction | null; side: Side }>(() => ({
  direction: null,
  side: "output",
}));

/** By default back, but from a source there is only the way forward. */
export function startTracing(direction?: Direction) {
  const { cards, selected } = useDesigner.getState();
  const usual = cards[selected ?? ""]?.inputs.length ? "back" : "forward";
  stopComparing();
  useTracing.setState({
    direction: direction ?? usual,
    side: useChosen.getState().chosen?.side ?? "output",
  });
  useDesigner.setState({ areResultsOpen: true });
}

export const stopTracing = () => useTracing.setState({ direction: null });

useDesigner.subscribe(({ path }, before) => path !== before.path && stopTracing());
