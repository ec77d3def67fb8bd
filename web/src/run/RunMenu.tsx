import { Button, Menu } from "@mantine/core";
import { IconChevronDown, IconPlayerPlayFilled, IconPlayerStopFilled } from "@tabler/icons-react";
import { CommandItem } from "../shell/CommandItem";
import { commands } from "../shell/commands";
import { useDesigner } from "../store";
import { isRunning, useRuns } from "./runs";

export function RunMenu() {
  const isBusy = useRuns(isRunning);
  const isEmpty = useDesigner((state) => !Object.keys(state.cards).length);
  const command = isBusy ? commands.interrupt : commands.runAll;
  const Icon = isBusy ? IconPlayerStopFilled : IconPlayerPlayFilled;
  return (
    <Button.Group>
      <Button leftSection={<Icon size={13} aria-hidden />} disabled={isEmpty} onClick={command.run}>
        {command.label}
      </Button>
      <Menu position="bottom-end">
        <Menu.Target>
          <Button px={6} className="split-button" aria-label="Run menu" disabled={isEmpty}>
            <IconChevronDown size={14} aria-hidden />
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <CommandItem command={commands.runAll} />
          <CommandItem command={commands.runUpTo} />
          <CommandItem command={commands.interrupt} />
          <CommandItem command={commands.goToLastRun} />
          <Menu.Divider />
          <CommandItem command={commands.clear} />
          <CommandItem command={commands.runAfresh} />
        </Menu.Dropdown>
      </Menu>
    </Button.Group>
  );
}
