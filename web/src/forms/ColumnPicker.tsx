import { Autocomplete, MultiSelect, Pill, Select } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import { KindIcon } from "./KindIcon";
import { DROPDOWN } from "./parts";
import type { Column } from "./values";

const MOST_LISTED = 200;
const MOST_PILLS = 24;

interface PickerProps<Picked> {
  label: string;
  columns: readonly Column[];
  value: Picked;
  onChange: (value: Picked) => void;
  placeholder?: string;
  error?: boolean;
}

/** The names to offer. One that is chosen stays among them, even if its column has gone. */
function useOptions(columns: readonly Column[], chosen: string[]) {
  const kinds = useMemo(() => new Map(columns.map(({ name, kind }) => [name, kind])), [columns]);
  // Until a picker is used it needs no list, which counts where each has a thousand columns.
  const [isUsed, setUsed] = useState(false);
  const data = [...new Set([...(isUsed ? kinds.keys() : []), ...chosen.filter(Boolean)])];
  const renderOption = ({ option, checked }: { option: { value: string }; checked?: boolean }) => (
    <span className="form-option">
      <KindIcon kind={kinds.get(option.value) ?? ""} />
      <span>{option.value}</span>
      {checked && <IconCheck size={14} aria-hidden />}
    </span>
  );
  const shared = {
    size: "xs",
    onFocusCapture: () => setUsed(true),
    data,
    renderOption,
    limit: MOST_LISTED,
    comboboxProps: DROPDOWN,
  };
  const nothing = columns.length ? "No column has this name" : "No columns yet. Check the input.";
  return { kinds, shared, nothing };
}

interface OneProps extends PickerProps<string> {
  isClearable?: boolean;
  /** Any name may be typed, because the columns are only those that it will probably meet. */
  isOpenEnded?: boolean;
}

export function ColumnPicker(props: OneProps) {
  const { label, columns, value, onChange, placeholder = "Choose a column", error } = props;
  const { kinds, shared, nothing } = useOptions(columns, props.isOpenEnded ? [] : [value]);
  const kind = kinds.get(value);
  const input = {
    ...shared,
    "aria-label": label,
    title: value,
    placeholder,
    error,
    spellCheck: false,
    leftSection: kind && <KindIcon kind={kind} />,
    leftSectionPointerEvents: "none" as const,
    onFocus: (event: React.FocusEvent<HTMLInputElement>) => event.currentTarget.select(),
  };
  if (props.isOpenEnded) return <Autocomplete {...input} value={value} onChange={onChange} />;
  return (
    <Select
      {...input}
      searchable
      selectFirstOptionOnChange
      autoSelectOnBlur
      allowDeselect={false}
      clearable={props.isClearable}
      clearSectionMode="clear"
      nothingFoundMessage={nothing}
      value={value || null}
      onChange={(name) => onChange(name ?? "")}
    />
  );
}

export function ColumnsPicker(props: PickerProps<string[]>) {
  const { label, columns, value, onChange, placeholder = "Choose columns", error } = props;
  const { shared, nothing } = useOptions(columns, value);
  const [search, setSearch] = useState("");
  // The list would cover the next setting, so it closes after each pick.
  const [isOpen, setOpen] = useState(false);
  const pills = new Set(value.slice(0, MOST_PILLS));
  return (
    <MultiSelect
      {...shared}
      aria-label={label}
      placeholder={value.length ? "Add…" : placeholder}
      error={error}
      searchable
      selectFirstOptionOnChange
      withPillsReorder
      clearable={value.length > 2}
      nothingFoundMessage={nothing}
      searchValue={search}
      onSearchChange={(text) => {
        setSearch(text);
        if (text) setOpen(true);
      }}
      dropdownOpened={isOpen}
      onDropdownOpen={() => setOpen(true)}
      onDropdownClose={() => setOpen(false)}
      value={value}
      onChange={(names) => {
        setOpen(false);
        onChange(names);
      }}
      renderPill={({ value: name = "", onRemove, reorderProps }) =>
        pills.has(String(name)) ? (
          <Pill withRemoveButton onRemove={onRemove} {...reorderProps}>
            {name}
          </Pill>
        ) : (
          name === value[MOST_PILLS] && (
            <Pill>and {(value.length - MOST_PILLS).toLocaleString("en")} more</Pill>
          )
        )
      }
    />
  );
}
