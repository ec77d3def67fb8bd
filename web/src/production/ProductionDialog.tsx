import { Modal } from "@mantine/core";
import { closeDialog } from "../shell/ui";
import { useDesigner } from "../store";
import { FlowTabs } from "./FlowTabs";
import type { Tab } from "./opened";

const isCovered = () => document.querySelectorAll("[aria-modal]").length > 1;

export default function ProductionDialog({ tab, run }: { tab: Tab; run?: number }) {
  const flow = useDesigner((state) => state.path);
  const name = useDesigner((state) => state.name);
  return (
    <Modal
      opened
      // Escape reaches every open dialog, and is meant for the top one.
      onClose={() => isCovered() || closeDialog()}
      title={name}
      size={1000}
      classNames={{ body: "production-dialog" }}
    >
      <FlowTabs flow={flow} tab={tab} run={run} />
    </Modal>
  );
}
