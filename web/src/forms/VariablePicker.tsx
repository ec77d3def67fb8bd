import { Select } from "@mantine/core";
import { IconVariable } from "@tabler/icons-react";
import { useVariableEntries } from "./host";
import { KindIcon } from "./KindIcon";
import { DROPDOWN } from "./parts";

interface Props {
  label: string;
  value: string;
  onChange: (name: string | undefined) => void;
  /** The types of variable that fit here. */
  types?: string[];
  isClearable?: boolean;
  error?: boolean;
}

export function VariablePicker({ label, value, onChange, types, isClearable, error }: Props) {
  const fitting = useVariableEntries().filter(({ type }) => !types?.length || types.includes(type));
  const names = new Set([...fitting.map(({ name }) => name), ...(value ? [value] : [])]);
  const what = types?.length === 1 ? `${types[0]} variable` : "variable that fits";
  return (
    <Select
      size="xs"
      aria-label={label}
      placeholder="Choose a variable"
      comboboxProps={DROPDOWN}
      leftSection={<IconVariable size={15} className="form-kind" aria-hidden />}
      leftSectionPointerEvents="none"
      searchable
      selectFirstOptionOnChange
      allowDeselect={false}
      clearable={isClearable}
      nothingFoundMessage={`No ${what}. Add one under Variables.`}
      data={[...names]}
      renderOption={({ option }) => (
        <span className="form-option">
          <KindIcon kind={fitting.find(({ name }) => name === option.value)?.type ?? ""} />
          <span>{option.value}</span>
        </span>
      )}
      value={value || null}
      error={error}
      onChange={(name) => onChange(name ?? undefined)}
    />
  );
}
