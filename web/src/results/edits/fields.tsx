import { Checkbox, Group, Input, SegmentedControl, Select, Text, TextInput } from "@mantine/core";
import type { Problem } from "../../api/client";
import { ColumnPicker, ColumnsPicker } from "../../forms/ColumnPicker";
import { ConditionBuilder, type Conditions } from "../../forms/ConditionBuilder";
import { ExpressionEditor } from "../../forms/ExpressionEditor";
import { AddButton, RemoveButton } from "../../forms/parts";
import type { Column } from "../../store";
import { spoken } from "../../words";
import type { Change, ChangeOf } from "./pending";

interface Props<Of = Change> {
  change: Of;
  columns: Column[];
  problems: Problem[];
  onChange: (change: Change) => void;
}

type Kind = ChangeOf<"type">["to"];
const KINDS: Kind[] = [
  "text",
  "integer",
  "decimal",
  "float",
  "boolean",
  "date",
  "time",
  "timestamp",
];

/** These show their problems beside the setting at fault. */
export const showsOwnProblems = (change: Change) => ["insert", "filter"].includes(change.kind);

export function ChangeFields(props: Props) {
  const { change, columns, problems, onChange } = props;
  switch (change.kind) {
    case "insert":
      return <InsertFields {...props} change={change} />;
    case "type":
      return <TypeFields {...props} change={change} />;
    case "sort":
      return <SortFields {...props} change={change} />;
    case "filter":
      return (
        <ConditionBuilder
          columns={columns}
          value={change as Conditions}
          problems={problems}
          onChange={(next) => onChange({ ...next, kind: "filter" })}
        />
      );
    case "rename":
      return (
        <TextInput
          data-autofocus
          label={`New name for ${change.column}`}
          value={change.to}
          onChange={(event) => onChange({ ...change, to: event.currentTarget.value })}
        />
      );
    case "unique":
    case "remove_nulls":
      return (
        <>
          <Text size="xs" c="dimmed">
            {change.kind === "unique"
              ? "Of the rows that agree in these columns, the first is kept."
              : "A row goes if it has a null in any of these columns."}
          </Text>
          <ColumnsPicker
            label="Columns"
            placeholder={change.kind === "unique" ? "All columns" : undefined}
            columns={columns}
            value={change.columns}
            onChange={(names) => onChange({ ...change, columns: names })}
          />
        </>
      );
    default:
      return null;
  }
}

function InsertFields({ change, columns, problems, onChange }: Props<ChangeOf<"insert">>) {
  const isAboutName = (problem: Problem) => problem.setting?.startsWith("change ");
  return (
    <>
      <TextInput
        data-autofocus
        label="Name"
        value={change.name}
        error={problems.find(isAboutName)?.message}
        onChange={(event) => onChange({ ...change, name: event.currentTarget.value })}
      />
      <Input.Wrapper label="Formula" labelElement="div" size="xs">
        <ExpressionEditor
          label="Formula"
          placeholder="price * quantity"
          columns={columns}
          value={change.expression}
          problems={problems.filter((problem) => !isAboutName(problem))}
          onChange={(expression) => onChange({ ...change, expression })}
        />
      </Input.Wrapper>
    </>
  );
}

function TypeFields({ change, columns, onChange }: Props<ChangeOf<"type">>) {
  const isFromText = columns.find(({ name }) => name === change.column)?.kind === "text";
  return (
    <>
      <Select
        data-autofocus
        label={`Type of ${change.column}`}
        allowDeselect={false}
        data={KINDS.map((kind) => ({ value: kind, label: spoken(kind) }))}
        value={change.to}
        onChange={(to) => onChange({ ...change, to: to as Kind, date_format: null, decimal: null })}
      />
      {isFromText && ["date", "timestamp"].includes(change.to) && (
        <TextInput
          label="Date format"
          description="Needed where the day and the month could be either way round."
          placeholder="%d/%m/%Y"
          value={change.date_format ?? ""}
          onChange={(event) =>
            onChange({ ...change, date_format: event.currentTarget.value || null })
          }
        />
      )}
      {isFromText && ["integer", "decimal", "float"].includes(change.to) && (
        <Select
          label="Decimal mark"
          placeholder="As the values suggest"
          data={[
            { value: ".", label: "Point: 1,234.50" },
            { value: ",", label: "Comma: 1.234,50" },
          ]}
          value={change.decimal ?? null}
          onChange={(decimal) => onChange({ ...change, decimal })}
        />
      )}
      <Checkbox
        label="Make a value null if it does not convert"
        checked={change.on_error === "blank"}
        onChange={(event) =>
          onChange({ ...change, on_error: event.currentTarget.checked ? "blank" : "fail" })
        }
      />
    </>
  );
}

function SortFields({ change, columns, onChange }: Props<ChangeOf<"sort">>) {
  const { by } = change;
  const set = (next: typeof by) => onChange({ ...change, by: next });
  return (
    <>
      {by.map((key, place) => (
        <Group key={place} gap="xs" wrap="nowrap">
          <Text size="xs" c="dimmed" w={48} flex="none">
            {place ? "then by" : "Sort by"}
          </Text>
          <div style={{ flex: 1 }}>
            <ColumnPicker
              label={`Sort column ${place + 1}`}
              columns={columns}
              value={key.column}
              onChange={(column) => set(by.with(place, { ...key, column }))}
            />
          </div>
          <SegmentedControl
            aria-label={`Direction ${place + 1}`}
            data={["Ascending", "Descending"]}
            value={key.descending ? "Descending" : "Ascending"}
            onChange={(way) => set(by.with(place, { ...key, descending: way === "Descending" }))}
          />
          <RemoveButton
            what={`sort column ${place + 1}`}
            onClick={() => set(by.toSpliced(place, 1))}
          />
        </Group>
      ))}
      <AddButton onClick={() => set([...by, { column: "" }])}>Add column</AddButton>
    </>
  );
}
