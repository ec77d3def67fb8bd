import { useEffect } from "react";
import { create } from "zustand";
import { answer, api, type Schemas } from "../api/client";
import { useDesigner } from "../store";

type Offer = Schemas["EngineOffer"];
export type Engine = Offer["name"];
export const ENGINE_NAMES: Record<Engine, string> = { duckdb: "DuckDB", spark: "Spark" };

const useOffers = create<{ offers: Offer[] }>(() => ({ offers: [] }));

/** Every engine, with why it cannot be used here. */
export function useEngines(): Offer[] {
  useEffect(() => {
    answer(api.GET("/api/run/engines")).then(
      (offers) => useOffers.setState({ offers }),
      () => undefined,
    );
  }, []);
  return useOffers((state) => state.offers);
}

/** The engine that the Run menu has chosen for the open flow, if it is not the flow's own. */
export const useChosenEngine = create<{ chosen?: Engine }>(() => ({}));

export function useEngine() {
  const own = useDesigner((state) => (state.data as { engine?: Engine }).engine) ?? "duckdb";
  return { own, engine: useChosenEngine((state) => state.chosen) ?? own };
}
