import { Button } from "@mantine/core";
import { IconSearch, IconVariable } from "@tabler/icons-react";
import logo from "../logo.svg";
import { RunMenu } from "../run/RunMenu";
import { useDesigner } from "../store";
import { CommandButton } from "./CommandItem";
import { commands, shownKeys } from "./commands";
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
      <SavingState />
      <span className="toolbar-rule" />
      <CommandButton command={commands.undo} />
      <CommandButton command={commands.redo} />
      <span className="toolbar-space" />
      <button type="button" className="toolbar-search" onClick={commands.search.run}>
        <IconSearch size={14} aria-hidden />
        <span>Search commands</span>
        <kbd>{shownKeys(commands.search.keys)}</kbd>
      </button>
      <ThemeButton />
      <span className="toolbar-rule" />
      <VariablesButton />
      <PreviewMenu />
      <RunMenu />
    </header>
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
