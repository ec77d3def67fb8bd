/** How the user has set the pane up. Some of it is remembered in the browser. */

import { create } from "zustand";
import { persist } from "zustand/middleware";
import { useDesigner } from "../store";

export type Mode = "input" | "output" | "both";
export type DetailsTab = "profile" | "changes" | "settings";

interface NodeView {
  search: string;
  hidden: string[];
}

interface View {
  mode: Mode;
  /** The output's share of the width, in percent. */
  split: number;
  details: DetailsTab | null;
  nodes: Record<string, NodeView>;
}

const FRESH: NodeView = { search: "", hidden: [] };
const MOST_NODES_REMEMBERED = 300;

export const useView = create<View>()(
  persist((): View => ({ mode: "both", split: 58, details: null, nodes: {} }), {
    name: "prepline-results",
  }),
);

export const showDetails = (details: DetailsTab | null) => useView.setState({ details });

export function useNodeView(node: string) {
  const key = JSON.stringify([useDesigner((state) => state.path), node]);
  const view = useView((state) => state.nodes[key] ?? FRESH);
  const set = (change: Partial<NodeView>) =>
    useView.setState(({ nodes }) => {
      const others = Object.entries(nodes).filter(([other]) => other !== key);
      const own = { ...FRESH, ...nodes[key], ...change };
      return { nodes: Object.fromEntries([...others.slice(-MOST_NODES_REMEMBERED), [key, own]]) };
    });
  return [view, set] as const;
}
