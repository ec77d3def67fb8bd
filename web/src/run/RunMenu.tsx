import { Button, Menu } from "@mantine/core";
import { IconChevronDown, IconPlayerPlayFilled, IconPlayerStopFilled } from "@tabler/icons-react";
import { CommandItem } from "../shell/CommandItem";
import { commands } from "../shell/commands";
import { edit, useDesigner } from "../store";
import { useMay } from "../team/session";
import { capitalised } from "../words";
import { ENGINE_NAMES, type Engine, useChosenEngine, useEngine, useEngines } from "./engines";
import { isRunning, useRuns } from "./runs";

export function RunMenu() {
  const isBusy = useRuns(isRunning);
  const isEmpty = useDesigner((state) => !Object.keys(state.cards).length);
  const { engine } = useEngine();
  if (!useMay("runner")) return null;
  const command = isBusy ? commands.interrupt : commands.runAll;
  const Icon = isBusy ? IconPlayerStopFilled : IconPlayerPlayFilled;
  return (
    <Button.Group>
      <Button leftSection={<Icon size={13} aria-hidden />} disabled={isEmpty} onClick={command.run}>
        {command.label}
        {!isBusy && engine !== "duckdb" && ` on ${ENGINE_NAMES[engine]}`}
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
          <Menu.Divider />
          <EngineChoice />
        </Menu.Dropdown>
      </Menu>
    </Button.Group>
  );
}

function EngineChoice() {
  const offers = useEngines();
  const { own, engine } = useEngine();
  const mayEdit = useMay("editor");
  return (
    <>
      <Menu.Label>Engine for runs</Menu.Label>
      <Menu.RadioGroup
        value={engine}
        onChange={(chosen) => useChosenEngine.setState({ chosen: chosen as Engine })}
      >
        {offers.map(({ name, problem }) => (
          <Menu.RadioItem key={name} value={name} disabled={Boolean(problem)} className="engine">
            {ENGINE_NAMES[name]}
            {problem && <small>{capitalised(problem)}</small>}
          </Menu.RadioItem>
        ))}
      </Menu.RadioGroup>
      {mayEdit && engine !== own && (
        <Menu.Item onClick={() => edit({ op: "set_flow", settings: { engine } })}>
          Make {ENGINE_NAMES[engine]} this flow's engine
        </Menu.Item>
      )}
    </>
  );
}
