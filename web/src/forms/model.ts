import type { Schemas } from "../api/client";

export type Choice = Schemas["Choice"];
export type FunctionHelp = Schemas["FunctionHelp"];
export type Offers = Schemas["Offers"];
export type Setting = Schemas["Setting"];
export type Vocabulary = Schemas["Vocabulary"];

export interface VariableEntry {
  name: string;
  type: string;
}
