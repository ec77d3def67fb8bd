import { Select } from "@mantine/core";
import { IconArrowRight } from "@tabler/icons-react";
import { answer, api } from "../../api/client";
import { DROPDOWN } from "../../forms/parts";
import { inFlow, useDesigner } from "../../store";
import { useIsTeam } from "../../team/session";
import { useRequest } from "../requests";
import { type Choice, useComparing } from "./state";

type Option = { value: Choice; label: string };

/** The pickers of the old and the new side. */
export function Choices() {
  const { old, new: chosen, opened } = useComparing();
  const path = useDesigner((state) => state.path);
  const scenarios = useDesigner((state) => state.data.scenarios);
  const home = useRequest(path, (signal) => answer(api.GET("/api/home", { signal })));
  const published = useRequest(useIsTeam() && path, (signal) =>
    answer(api.GET("/api/v1/versions", { ...inFlow(), signal })),
  );

  const values: Option[] = [
    { value: "current:", label: "Current values" },
    { value: "defaults:", label: "Default values" },
    ...Object.keys(scenarios).map((name): Option => ({ value: `scenario:${name}`, label: name })),
  ];
  const versions = (published.data?.versions ?? []).map(
    ({ number, is_live }): Option => ({
      value: `published:${number}`,
      label: `Published version ${number}${is_live ? " (live)" : ""}`,
    }),
  );
  if (opened) versions.unshift({ value: "opened:", label: "The flow when opened" });
  const files = (home.data?.flows ?? [])
    .filter((flow) => flow.path !== path && !flow.problem)
    .map((flow): Option => ({ value: `file:${flow.path}`, label: flow.path }));
  const groups = [
    { group: "Other values", items: values },
    { group: "Another version", items: versions },
    { group: "Another flow", items: files },
  ];
  return (
    <>
      <Picker
        side="Old"
        data={groups.filter(({ items }) => items.length)}
        value={old}
        onChange={(choice) => useComparing.setState({ old: choice })}
      />
      <IconArrowRight size={14} aria-hidden />
      <Picker
        side="New"
        data={values}
        value={chosen}
        onChange={(choice) => useComparing.setState({ new: choice })}
      />
    </>
  );
}

function Picker(props: {
  side: string;
  data: Option[] | { group: string; items: Option[] }[];
  value?: Choice;
  onChange: (choice: Choice) => void;
}) {
  return (
    <Select
      w={210}
      aria-label={`${props.side} side`}
      leftSection={<small>{props.side}</small>}
      leftSectionWidth={38}
      leftSectionPointerEvents="none"
      comboboxProps={DROPDOWN}
      maxDropdownHeight={260}
      allowDeselect={false}
      checkIconPosition="right"
      data={props.data}
      value={props.value}
      onChange={(choice) => choice && props.onChange(choice as Choice)}
    />
  );
}
