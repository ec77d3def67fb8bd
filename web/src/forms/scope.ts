import { createContext, useContext } from "react";
import type { Column } from "./values";

/** What the inputs of one node's form can offer. */
export interface Scope {
  /** The columns of the input that this setting names, or with null, the node's own. */
  columnsOf: (input: string | null) => Column[];
  /** Values that a column holds, commonest first. */
  valuesOf?: (input: string | null, column: string) => Promise<string[]>;
  /** The names by which a query reads its inputs, with their columns. */
  tables?: Record<string, Column[]>;
  /** The ports of the flow's other nodes. */
  nodes?: string[];
}

const NO_COLUMNS: Column[] = [];
export const ScopeContext = createContext<Scope>({ columnsOf: () => NO_COLUMNS });
export const useScope = () => useContext(ScopeContext);
