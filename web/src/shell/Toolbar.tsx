import { Button, Menu } from "@mantine/core";
import { IconDots, IconSearch, IconVariable } from "@tabler/icons-react";
import logo from "../logo.svg";
import { PublishButton } from "../production/PublishButton";
import { RunMenu } from "../run/RunMenu";
import { useDesigner } from "../store";
import { ReadOnlyMark } from "../team/Locked";
import { may, Only } from "../team/session";
import { UserMenu } from "../team/UserMenu";
import { CommandButton, CommandItem } from "./CommandItem";
import { commands, shownKeys } from "./commands";
import { IconButton } from "./IconButton";
import { linkTo } from "./navigation";
import { PreviewMenu } from "./PreviewMenu";
import { SavingState } from "./Saving";
import { ThemeButton } from "./ThemeButton";

export function Toolbar() {
  const name = useDesigner((state) => state.name);
  return (
    <header className="toolbar">
      <a className="toolbar-home" {...linkTo("")}>
        <img src={logo} alt="" width={24} height={24} />
        Flows
      </a>
      <span className="toolbar-slash" aria-hidden />
      <h1 title={name}>{name}</h1>
      {may("editor") ? <SavingState /> : <ReadOnlyMark />}
      {may("editor") && <span className="toolbar-rule" />}
      <CommandButton command={commands.undo} />
      <CommandButton command={commands.redo} />
      <span className="toolbar-space" />
      <button
        type="button"
        className="toolbar-search"
        title="Search commands"
        onClick={commands.search.run}
      >
        <IconSearch size={14} aria-hidden />
        <span>Search commands</span>
        <kbd>{shownKeys(commands.search.keys)}</kbd>
      </button>
      <ThemeButton />
      <MoreMenu />
      <span className="toolbar-rule" />
      <VariablesButton />
      <Only to="editor">
        <PreviewMenu />
      </Only>
      <Only to="runner">
        <RunMenu />
      </Only>
      <PublishButton />
      <UserMenu />
    </header>
  );
}

function MoreMenu() {
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <IconButton label="More">
          <IconDots size={17} />
        </IconButton>
      </Menu.Target>
      <Menu.Dropdown>
        <CommandItem command={commands.tests} />
        <CommandItem command={commands.lineage} />
        <CommandItem command={commands.exportSql} />
        <Only to="editor">
          <Menu.Divider />
          <CommandItem command={commands.copyFlow} />
          <CommandItem command={commands.removeFlow} />
        </Only>
        <Menu.Divider />
        <CommandItem command={commands.shortcuts} />
      </Menu.Dropdown>
    </Menu>
  );
}

function VariablesButton() {
  const isOpen = useDesigner((state) => state.side === "variables");
  const tried = useDesigner((state) => Object.keys(state.values).length);
  return (
    <Button
      variant="default"
      className="toggle"
      aria-pressed={isOpen}
      leftSection={<IconVariable size={15} aria-hidden />}
      rightSection={tried > 0 && <span className="count-badge">{tried} tried</span>}
      onClick={commands.variables.run}
    >
      Variables
    </Button>
  );
}
