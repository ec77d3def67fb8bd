import { ActionIcon, Autocomplete, Select, TagsInput, TextInput, Tooltip } from "@mantine/core";
import { IconLetterCase, IconVariable } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Condition } from "./ConditionBuilder";
import { useVariableEntries, useVocabulary } from "./host";
import { DROPDOWN } from "./parts";
import { VariablePicker } from "./VariablePicker";

interface Props {
  condition: Condition;
  kind?: string;
  isList: boolean;
  /** Only a value: no variable, and no choice about letter case. */
  isPlain?: boolean;
  error: boolean;
  valuesOf?: (column: string) => Promise<string[]>;
  onChange: (condition: Condition) => void;
}

const MOST_SUGGESTED = 50;

/** What a condition compares its column with: a value in an input that fits it, or a variable. */
export function ConditionOperand(props: Props) {
  const { condition, kind, isPlain, error, onChange } = props;
  const { value, variable, ...others } = condition;
  const [wantsVariable, setWantsVariable] = useState(false);
  const isVariable = Boolean(variable) || (wantsVariable && value == null);
  const types = useVocabulary()?.variables_by_kind[kind ?? "other"];
  const hasVariables = useVariableEntries().length > 0;
  const ignoresCase = String(condition.ignore_case) === "true";
  return (
    <div className="form-operand">
      {isVariable ? (
        <VariablePicker
          label="Variable"
          types={types}
          value={variable ?? ""}
          error={error}
          onChange={(name) => onChange({ ...others, variable: name })}
        />
      ) : (
        <ValueInput {...props} onValue={(next) => onChange({ ...others, value: next })} />
      )}
      {!isPlain && (kind === "text" || ignoresCase) && (
        <Toggle
          label="Ignore letter case"
          isOn={ignoresCase}
          onClick={() => onChange({ ...condition, ignore_case: ignoresCase ? undefined : "true" })}
        >
          <IconLetterCase size={15} />
        </Toggle>
      )}
      {!isPlain && (hasVariables || isVariable) && (
        <Toggle
          label="Use a variable"
          isOn={isVariable}
          onClick={() => {
            setWantsVariable(!isVariable);
            if (variable || value != null) onChange(others);
          }}
        >
          <IconVariable size={15} />
        </Toggle>
      )}
    </div>
  );
}

function ValueInput(props: Props & { onValue: (value: Condition["value"]) => void }) {
  const { condition, kind, error, onValue } = props;
  const { column = "", value } = condition;
  const [found, setFound] = useState({ column, values: [] as string[] });
  const input = { size: "xs", "aria-label": "Value", error, spellCheck: false };
  const suggesting = {
    ...input,
    comboboxProps: DROPDOWN,
    limit: MOST_SUGGESTED,
    data: found.column === column ? found.values : [],
    onFocus: async () => {
      if (kind === "text" && props.valuesOf)
        setFound({ column, values: await props.valuesOf(column) });
    },
  };
  const text = Array.isArray(value) ? value.join(", ") : (value ?? "");
  const setText = (next: string | null) => onValue(next || undefined);

  if (props.isList) {
    const items = Array.isArray(value) ? value : text.split(",").map((item) => item.trim());
    return (
      <TagsInput
        {...suggesting}
        placeholder={text ? "Add…" : "Values, with commas between"}
        splitChars={[",", "\n", "\r", "\t"]}
        isDuplicate={(item, others) => others.includes(item)}
        value={items.filter(Boolean)}
        onChange={(next) => onValue(next.length ? next : undefined)}
      />
    );
  }
  if (kind === "boolean") {
    return (
      <Select
        {...input}
        comboboxProps={DROPDOWN}
        placeholder="True or false"
        data={["true", "false"]}
        value={text.toLowerCase() || null}
        onChange={setText}
      />
    );
  }
  if (kind === "date" && /^(\d{4}-\d\d-\d\d)?$/.test(text)) {
    return (
      <TextInput
        {...input}
        type="date"
        max="9999-12-31"
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
    );
  }
  const example = { timestamp: "2025-03-31 09:30", time: "09:30" }[kind ?? ""];
  const placeholder = value === "" ? "Empty text" : (example ?? "Value");
  return <Autocomplete {...suggesting} placeholder={placeholder} value={text} onChange={setText} />;
}

function Toggle(props: { label: string; isOn: boolean; onClick: () => void; children: ReactNode }) {
  return (
    <Tooltip label={props.label} openDelay={300}>
      <ActionIcon
        size={26}
        variant={props.isOn ? "light" : "subtle"}
        color={props.isOn ? "indigo" : "gray"}
        aria-label={props.label}
        aria-pressed={props.isOn}
        onClick={props.onClick}
      >
        {props.children}
      </ActionIcon>
    </Tooltip>
  );
}
