import { Button, Menu } from "@mantine/core";
import { IconChevronDown, IconForms } from "@tabler/icons-react";
import { CommandItem } from "../shell/CommandItem";
import { useDesigner } from "../store";
import { linkToPage } from "../team/pages";
import { useIsTeam, useMay } from "../team/session";
import { productionCommands as commands } from "./opened";

export function PublishButton() {
  const flow = useDesigner((state) => state.path);
  const [isTeam, mayRun, mayPublish] = [useIsTeam(), useMay("runner"), useMay("editor")];
  if (!isTeam) return null;
  return (
    <Button.Group>
      <Button variant="default" onClick={(mayPublish ? commands.publish : commands.history).run}>
        {mayPublish ? "Publish" : "History"}
      </Button>
      <Menu position="bottom-end">
        <Menu.Target>
          <Button variant="default" px={6} aria-label="Production menu">
            <IconChevronDown size={14} aria-hidden />
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <CommandItem command={commands.history} />
          <CommandItem command={commands.versions} />
          <CommandItem command={commands.schedules} />
          {mayRun && (
            <Menu.Item
              component="a"
              leftSection={<IconForms size={15} aria-hidden />}
              {...linkToPage("run", { flow })}
            >
              Run form
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
    </Button.Group>
  );
}
