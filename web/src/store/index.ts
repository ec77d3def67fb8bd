export * from "./document";
export { mapping } from "./mapping";
export * from "./selection";
export * from "./state";
export { readRowsAgain, refreshStates } from "./states";
