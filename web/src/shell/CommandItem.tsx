import { Menu } from "@mantine/core";
import { useRuns } from "../run/runs";
import { useDesigner } from "../store";
import { type Command, isEnabled, isOffered, shownKeys } from "./commands";
import { IconButton } from "./IconButton";

function useIsEnabled(command: Command) {
  useRuns(() => isEnabled(command));
  return useDesigner(() => isEnabled(command));
}

export function CommandItem({ command }: { command: Command }) {
  const isUsable = useIsEnabled(command);
  if (!isOffered(command)) return null;
  return (
    <Menu.Item
      leftSection={<command.icon size={15} aria-hidden />}
      rightSection={command.keys && <kbd aria-hidden>{shownKeys(command.keys)}</kbd>}
      disabled={!isUsable}
      onClick={() => command.run()}
    >
      {command.label}
    </Menu.Item>
  );
}

export function CommandButton({ command }: { command: Command }) {
  const isUsable = useIsEnabled(command);
  if (!isOffered(command)) return null;
  return (
    <IconButton
      label={command.label}
      keys={command.keys && shownKeys(command.keys)}
      disabled={!isUsable}
      onClick={() => command.run()}
    >
      <command.icon size={17} stroke={1.8} />
    </IconButton>
  );
}
