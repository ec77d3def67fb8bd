import { Checkbox, Textarea, TextInput } from "@mantine/core";
import { ColumnPicker } from "./ColumnPicker";
import { ExpressionEditor } from "./ExpressionEditor";
import { GroupForm } from "./GroupForm";
import { ChoiceInput, SeveralInput, SuggestedInput, TemplateInput } from "./inputs";
import { ListInput } from "./ListInput";
import { MapInput } from "./MapInput";
import type { Setting } from "./model";
import { Help, NameInput, Problems } from "./parts";
import { useScope } from "./scope";
import { VariablePicker } from "./VariablePicker";
import { VariantsInput } from "./VariantsInput";
import { asMapping, asText, isBlank, NO_PROBLEMS, type Problem, type Value } from "./values";

export interface ControlProps {
  setting: Setting;
  label: string;
  value: Value | undefined;
  /** `undefined` leaves the setting out, so that its default holds. */
  onChange: (value: Value | undefined) => void;
  problems: Problem[];
}

/** The input for one setting, with its problems below it. */
export function Control(props: ControlProps) {
  const { setting, label, value, onChange, problems } = props;
  const scope = useScope();
  switch (setting.widget) {
    case "list":
      return <ListInput {...props} />;
    case "map":
      return <MapInput {...props} />;
    case "variants":
      return <VariantsInput {...props} />;
    case "group":
      return (
        <fieldset className="form-card" aria-label={label}>
          <GroupForm
            group={setting}
            values={asMapping(value)}
            problems={isBlank(value) ? NO_PROBLEMS : problems}
            onChange={(next) => onChange(isBlank(next) ? undefined : next)}
            isCompact
          />
        </fieldset>
      );
    case "expression":
    case "code": {
      const language =
        setting.widget === "code" ? (setting.of === "python" ? "python" : "sql") : undefined;
      return (
        <ExpressionEditor
          label={label}
          language={language}
          columns={
            language ? Object.values(scope.tables ?? {}).flat() : scope.columnsOf(setting.of)
          }
          tables={language && scope.tables}
          placeholder={setting.placeholder ?? (asText(setting.default as Value) || undefined)}
          value={asText(value)}
          problems={problems}
          onChange={(text) => onChange(text || undefined)}
        />
      );
    }
  }
  // A setting that is only waiting to be filled in is no fault of the user's.
  const isWaiting = isBlank(value) && setting.is_required;
  return (
    <div className="form-field" data-needed={isWaiting || undefined}>
      <PlainInput {...props} error={!isWaiting && problems.length > 0} />
      {!isWaiting && <Problems problems={problems} />}
    </div>
  );
}

export interface InputProps extends ControlProps {
  error: boolean;
}

function PlainInput(props: InputProps) {
  const { setting, label, value, onChange, error } = props;
  const scope = useScope();
  const text = asText(value);
  const setText = (next: string | undefined) => onChange(next || undefined);
  const placeholder = setting.placeholder ?? asText(setting.default as Value);
  switch (setting.widget) {
    case "switch":
      return (
        <div className="form-line">
          <Checkbox
            size="xs"
            label={label}
            checked={String(value ?? setting.default).toLowerCase() === "true"}
            onChange={(event) => {
              const next = String(event.currentTarget.checked);
              onChange(next === setting.default ? undefined : next);
            }}
          />
          <Help text={setting.help} />
        </div>
      );
    case "choice":
      return <ChoiceInput {...props} />;
    case "long_text":
      return (
        <Textarea
          aria-label={label}
          autosize
          minRows={6}
          maxRows={16}
          wrap="off"
          spellCheck={false}
          classNames={{ input: "form-mono" }}
          placeholder={placeholder}
          value={text}
          error={error}
          onChange={(event) => setText(event.currentTarget.value)}
        />
      );
    case "node": {
      const choices = (scope.nodes ?? []).map((name) => ({ value: name, label: name }));
      return <ChoiceInput {...props} setting={{ ...setting, choices }} />;
    }
    case "suggested":
      return <SuggestedInput {...props} />;
    case "several":
      return <SeveralInput {...props} />;
    case "template":
    case "path":
      return <TemplateInput {...props} />;
    case "column":
      return (
        <ColumnPicker
          label={label}
          columns={scope.columnsOf(setting.of)}
          placeholder={
            placeholder ||
            (setting.is_required ? (setting.is_in_list ? "Choose" : undefined) : "None")
          }
          isClearable={!setting.is_required}
          value={text}
          error={error}
          onChange={setText}
        />
      );
    case "variable":
      return (
        <VariablePicker
          label={label}
          types={setting.choices.map((choice) => choice.value)}
          isClearable={!setting.is_required}
          value={text}
          error={error}
          onChange={onChange}
        />
      );
    case "new_column":
      return (
        <NameInput
          aria-label={label}
          placeholder={placeholder || (setting.is_required ? "Column name" : "None")}
          value={text}
          error={error}
          onCommit={setText}
        />
      );
    default:
      return (
        <TextInput
          size="xs"
          aria-label={label}
          inputMode={setting.widget === "number" ? "decimal" : undefined}
          spellCheck={false}
          autoComplete="off"
          placeholder={/^\W+$/.test(placeholder) ? `“${placeholder}”` : placeholder}
          value={text}
          error={error}
          onChange={(event) => setText(event.currentTarget.value)}
        />
      );
  }
}
