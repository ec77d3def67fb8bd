/** Inputs that offer a list. */

import {
  Autocomplete,
  type ComboboxItem,
  MultiSelect,
  type OptionsFilter,
  SegmentedControl,
  Select,
  TagsInput,
} from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import { ColumnsPicker } from "./ColumnPicker";
import type { InputProps } from "./Control";
import { useVariableEntries, useVocabulary } from "./host";
import { DROPDOWN } from "./parts";
import { useScope } from "./scope";
import { asText, asTexts, type Value } from "./values";

const MOST_LISTED = 100;
const MOST_LETTERS_IN_A_ROW = 32;

export function ChoiceInput({ setting, label, value, onChange, error }: InputProps) {
  const fallback = asText(setting.default as Value);
  const chosen = asText(value) || fallback;
  const isKnown = !chosen || setting.choices.some((choice) => choice.value === chosen);
  const data = isKnown ? setting.choices : [...setting.choices, { value: chosen, label: chosen }];
  const choose = (next: string | null) =>
    onChange(next === null || next === fallback ? undefined : next);
  const letters = data.map((choice) => choice.label).join("").length;
  if (fallback && !setting.is_in_list && data.length <= 3 && letters <= MOST_LETTERS_IN_A_ROW) {
    return (
      <SegmentedControl
        size="xs"
        fullWidth
        aria-label={label}
        data={data}
        value={chosen}
        onChange={choose}
      />
    );
  }
  return (
    <Select
      size="xs"
      aria-label={label}
      comboboxProps={DROPDOWN}
      maxDropdownHeight={300}
      checkIconPosition="right"
      placeholder={setting.placeholder ?? (setting.is_required ? "Choose" : "None")}
      searchable={data.length > 9}
      selectFirstOptionOnChange
      onFocus={(event) => data.length > 9 && event.currentTarget.select()}
      nothingFoundMessage="Nothing has this name"
      allowDeselect={false}
      clearable={!setting.is_required && !fallback}
      data={data}
      value={chosen || null}
      error={error}
      onChange={choose}
    />
  );
}

/** Once a suggestion has been taken, the others are offered again. */
const matching: OptionsFilter = ({ options, search, limit }) => {
  const items = options as ComboboxItem[];
  const wanted = items.some((item) => item.value === search) ? "" : search.toLowerCase();
  return items.filter((item) => item.value.toLowerCase().includes(wanted)).slice(0, limit);
};

export function SuggestedInput({ setting, label, value, onChange, error }: InputProps) {
  const words = new Map(setting.choices.map((choice) => [choice.value, choice.label]));
  const text = asText(value);
  const meaning = words.get(text);
  const isExplained = meaning !== undefined && meaning !== text;
  return (
    <Autocomplete
      size="xs"
      aria-label={label}
      comboboxProps={DROPDOWN}
      spellCheck={false}
      placeholder={setting.placeholder ?? asText(setting.default as Value)}
      data={[...words.keys()]}
      filter={matching}
      limit={MOST_LISTED}
      renderOption={({ option }) => (
        <span className="form-option">
          <span>{words.get(option.value)}</span>
          {words.get(option.value) !== option.value && <code>{option.value}</code>}
        </span>
      )}
      rightSection={
        isExplained ? (
          <span className="form-meaning">{meaning}</span>
        ) : (
          words.size > 0 && <IconChevronDown size={13} />
        )
      }
      rightSectionPointerEvents="none"
      value={text}
      error={error}
      onChange={(next) => onChange(next || undefined)}
    />
  );
}

/** A path or table name. After a `$` it offers the variables. */
export function TemplateInput(props: InputProps) {
  const { setting, value } = props;
  const types = useVocabulary()?.variables_by_kind.template ?? [];
  const variables = useVariableEntries().filter(({ type }) => types.includes(type));
  const before = /^(.*)\$(?:\{\w*)?$/.exec(asText(value))?.[1];
  const named = variables
    .map(({ name }) => `${before}\${${name}}`)
    .map((text) => ({ value: text, label: text }));
  return (
    <SuggestedInput
      {...props}
      setting={{ ...setting, choices: before === undefined ? setting.choices : named }}
    />
  );
}

export function SeveralInput({ setting, label, value, onChange, error }: InputProps) {
  const scope = useScope();
  const item = setting.item ?? setting;
  const input = {
    value: typeof value === "string" ? [value] : asTexts(value),
    error,
    onChange: (next: string[]) =>
      onChange(next.length > (setting.is_plain_when_one ? 1 : 0) ? next : next[0]),
  };
  const placeholder = setting.placeholder ?? undefined;
  if (item.widget === "column") {
    return (
      <ColumnsPicker
        {...input}
        label={label}
        placeholder={placeholder}
        columns={scope.columnsOf(item.of)}
      />
    );
  }
  const shared = { ...input, size: "xs", "aria-label": label, comboboxProps: DROPDOWN };
  const hint = (words: string) => (input.value.length ? "Add…" : (placeholder ?? words));
  if (item.widget === "choice")
    return <MultiSelect {...shared} placeholder={hint("Choose")} data={item.choices} />;
  return (
    <TagsInput
      {...shared}
      placeholder={hint("Type each, then Enter")}
      splitChars={["\n", "\r", "\t"]}
      isDuplicate={(text, others) => others.includes(text)}
      data={setting.choices.map((choice) => choice.value)}
    />
  );
}
