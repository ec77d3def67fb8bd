import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { capitalised } from "../../words";
import { useAnswers } from "../answers";
import { ChangeFields, showsOwnProblems } from "./fields";
import { KINDS } from "./kinds";
import { isComplete, keepDraft, usePending } from "./pending";

/** It stands above the rows, which follow it as it is typed. */
export function ChangeEditor() {
  const { draft, staged } = usePending();
  const failure = useAnswers((state) => state.output.failure);
  if (!draft) return null;
  const { change, place } = draft;
  const close = () => usePending.setState({ draft: null });
  const problems = isComplete(change) && failure?.changes.includes(place) ? failure.problems : [];
  const isSound = isComplete(change) && !problems.length;
  return (
    <Modal
      opened
      size={560}
      yOffset={64}
      styles={{ content: { border: "1px solid var(--line-strong)" } }}
      overlayProps={{ backgroundOpacity: 0.04 }}
      title={KINDS[change.kind].title}
      onClose={close}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (isSound) keepDraft();
        }}
      >
        <Stack gap="xs">
          <ChangeFields
            change={change}
            columns={draft.columns}
            problems={problems}
            onChange={(next) => usePending.setState({ draft: { ...draft, change: next } })}
          />
          {!showsOwnProblems(change) &&
            problems.map(({ message }) => (
              <Text key={message} role="alert" size="xs" c="var(--danger)">
                {capitalised(message)}
              </Text>
            ))}
        </Stack>
        <Group mt="md" gap="xs">
          <Text size="xs" c="dimmed" mr="auto">
            Only the preview changes, until you apply it.
          </Text>
          <Button variant="default" onClick={close}>
            Cancel
          </Button>
          <Button type="submit" disabled={!isSound}>
            {place < staged.length ? "Update" : "Add change"}
          </Button>
        </Group>
      </form>
    </Modal>
  );
}
