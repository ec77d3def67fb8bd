import { Button, Group, Modal, Text } from "@mantine/core";
import { plural } from "../../words";
import { applyToCanvas, discardAll, usePending } from "./pending";

export function LeaveDialog() {
  const { decide, staged } = usePending();
  if (!decide) return null;
  const discard = () => {
    discardAll();
    decide(true);
  };
  return (
    <Modal opened centered title="Apply the pending changes?" onClose={() => decide(false)}>
      <Text size="sm">
        You made {plural(staged.length, "change")} in the table. Until applied, a change is only in
        this preview, and not in the flow.
      </Text>
      <Group mt="lg" gap="xs">
        <Button variant="default" mr="auto" onClick={discard}>
          Discard
        </Button>
        <Button variant="default" onClick={() => decide(false)}>
          Keep editing
        </Button>
        <Button data-autofocus onClick={async () => decide((await applyToCanvas()) !== null)}>
          Apply to canvas
        </Button>
      </Group>
    </Modal>
  );
}
