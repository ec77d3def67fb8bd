import { create } from "zustand";
import { useDesigner } from "../store";

/** The column whose lineage is shown, with its `node` or `node.port`. */
export const useSubject = create(() => ({ node: "", column: "" }));

/** Without a column, the panel starts at the node's first. */
export function showLineage(node: string, column = "") {
  useSubject.setState({ node, column });
  useDesigner.setState({ side: "lineage" });
}
