import { ActionIcon, Button, Popover, Select, TextInput, Tooltip } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { type FormEvent, useState } from "react";
import { DROPDOWN } from "../forms/parts";
import { isSame } from "../forms/values";
import { edit, setValues, useDesigner } from "../store";
import { Only } from "../team/session";

// A scenario's name may be any text, so its option has a prefix.
const DEFAULTS = "defaults";
const optionOf = (name: string) => `:${name}`;
const sorted = (values: object) => Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1));

/** Switches between the defaults and named sets of values, and saves the values being tried. */
export function Scenarios() {
  const scenarios = useDesigner((state) => state.data.scenarios);
  const variables = useDesigner((state) => state.data.variables);
  const values = useDesigner((state) => state.values);
  const [picked, setPicked] = useState<string>();
  const [typed, setTyped] = useState<string>();
  const names = Object.keys(scenarios);
  const valuesOf = (name: string) =>
    Object.fromEntries(
      Object.entries(scenarios[name] ?? {}).filter(([key]) => Object.hasOwn(variables, key)),
    );
  const isTrying = Object.keys(values).length > 0;
  const matching = names.filter(
    (name) => (isTrying || name === picked) && isSame(sorted(valuesOf(name)), sorted(values)),
  );
  const current = matching.find((name) => name === picked) ?? matching[0];

  const save = async (event: FormEvent) => {
    event.preventDefault();
    const name = typed?.trim();
    if (!name || !(await edit({ op: "set_scenario", name, values }))) return;
    setPicked(name);
    setTyped(undefined);
  };
  return (
    <div className="form-line">
      <Select
        flex={1}
        aria-label="Scenario"
        placeholder="Unsaved values"
        comboboxProps={DROPDOWN}
        allowDeselect={false}
        checkIconPosition="right"
        data={[
          { value: DEFAULTS, label: "Default values" },
          ...names.map((name) => ({ value: optionOf(name), label: name })),
        ]}
        value={current !== undefined ? optionOf(current) : isTrying ? null : DEFAULTS}
        onChange={(option) => {
          const name = names.find((other) => optionOf(other) === option);
          setPicked(name);
          setValues(name === undefined ? {} : valuesOf(name));
        }}
      />
      <Only to="editor">
        {current !== undefined ? (
          <Tooltip label="Delete this scenario">
            <ActionIcon
              size={28}
              variant="default"
              aria-label={`Delete the scenario ${current}`}
              onClick={() => edit({ op: "set_scenario", name: current, values: null })}
            >
              <IconTrash size={14} />
            </ActionIcon>
          </Tooltip>
        ) : (
          <Popover
            opened={typed !== undefined}
            onDismiss={() => setTyped(undefined)}
            position="bottom-end"
            width={280}
            trapFocus
            returnFocus
          >
            <Popover.Target>
              <Button variant="default" disabled={!isTrying} onClick={() => setTyped(picked ?? "")}>
                Save as scenario
              </Button>
            </Popover.Target>
            <Popover.Dropdown p="xs">
              <form className="form-line" onSubmit={save}>
                <TextInput
                  flex={1}
                  aria-label="Scenario name"
                  placeholder="Name, such as Best case"
                  maxLength={200}
                  value={typed ?? ""}
                  onFocus={(event) => event.currentTarget.select()}
                  onChange={(event) => setTyped(event.currentTarget.value)}
                />
                <Button type="submit" disabled={!typed?.trim()}>
                  {names.includes(typed?.trim() ?? "") ? "Replace" : "Save"}
                </Button>
              </form>
            </Popover.Dropdown>
          </Popover>
        )}
      </Only>
    </div>
  );
}
