import { Button, Group, Modal, TextInput } from "@mantine/core";
import { type SyntheticEvent, useState } from "react";
import { messageOf } from "../words";

interface Props {
  title: string;
  action: string;
  start: string;
  onClose: () => void;
  /** Gives something true if the name was taken. */
  onName: (name: string, onError: (error: unknown) => void) => Promise<unknown>;
}

export function NameDialog({ title, action, start, onClose, onName }: Props) {
  const [name, setName] = useState(start);
  const [error, setError] = useState<string>();
  const [isBusy, setIsBusy] = useState(false);

  async function submit(event: SyntheticEvent) {
    event.preventDefault();
    setIsBusy(true);
    if (await onName(name.trim(), (refusal) => setError(messageOf(refusal)))) onClose();
    else setIsBusy(false);
  }

  return (
    <Modal opened onClose={onClose} title={title} size={400} yOffset="18vh">
      <form onSubmit={submit}>
        <TextInput
          autoFocus
          data-autofocus
          label="Name"
          size="sm"
          maxLength={200}
          value={name}
          error={error}
          onFocus={(event) => event.currentTarget.select()}
          onChange={(event) => {
            setName(event.currentTarget.value);
            setError(undefined);
          }}
        />
        <Group justify="flex-end" gap="xs" mt="md">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" disabled={!name.trim()} loading={isBusy}>
            {action}
          </Button>
        </Group>
      </form>
    </Modal>
  );
}
