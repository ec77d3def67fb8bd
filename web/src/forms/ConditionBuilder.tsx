import { SegmentedControl, Select, TextInput } from "@mantine/core";
import { useState } from "react";
import { ColumnPicker } from "./ColumnPicker";
import { ConditionOperand } from "./ConditionOperand";
import { logicWithout, useVocabulary } from "./host";
import { AddButton, DROPDOWN, Problems, RemoveButton, useFocusLater } from "./parts";
import { type Column, isBlank, NO_PROBLEMS, numbersOf, type Problem, shareOut } from "./values";

export type Condition = {
  column?: string;
  operator?: string;
  value?: string | string[] | null;
  variable?: string | null;
  ignore_case?: string | boolean;
};

export interface Conditions {
  conditions: Condition[];
  logic?: string | null;
}

export interface BuilderProps {
  columns: readonly Column[];
  value: Conditions;
  onChange: (value: Conditions) => void;
  problems?: Problem[];
  /** Values to suggest for a column. */
  valuesOf?: (column: string) => Promise<string[]>;
  /** The conditions make a filter variable, which has fewer operators and holds no variables. */
  isForVariable?: boolean;
  /** Show no blank condition until one is added. */
  isOptional?: boolean;
}

const BLANK: Condition = { column: undefined, operator: "equals" };
const anyOf = (conditions: Condition[]) => numbersOf(conditions).join(" OR ");
const allOf = (conditions: Condition[]) => numbersOf(conditions).join(" AND ");

export function ConditionBuilder(props: BuilderProps) {
  const { value, onChange, problems = NO_PROBLEMS } = props;
  const { conditions } = value;
  const logic = value.logic ?? "";
  const [isAdding, setAdding] = useState(false);
  const [isWritingLogic, setWritingLogic] = useState(false);
  const [box, focusLater] = useFocusLater<HTMLDivElement>();
  const hasBlank = isAdding || (!conditions.length && !props.isOptional);
  const rows = hasBlank ? [...conditions, BLANK] : conditions;
  const isAll = !logic || logic === allOf(conditions);
  const [prefersAny, setPrefersAny] = useState(false);
  const isAny = conditions.length > 1 ? logic === anyOf(conditions) : prefersAny;
  const match = isWritingLogic ? "custom" : isAny ? "any" : isAll ? "all" : "custom";
  const shared = shareOut(problems, [
    "logic",
    ...numbersOf(conditions).map((n) => `conditions.${n}`),
  ]);

  const apply = (next: Condition[], nextLogic: string | null | undefined) =>
    onChange(nextLogic ? { conditions: next, logic: nextLogic } : { conditions: next });
  const simple = (next: Condition[], how: string) =>
    how === "any" && next.length > 1 ? anyOf(next) : undefined;
  const set = (index: number, condition: Condition) => {
    if (index < conditions.length) return apply(conditions.with(index, condition), logic);
    const next = [...conditions, condition];
    setAdding(false);
    apply(next, match === "custom" && logic ? `${logic} AND ${next.length}` : simple(next, match));
  };
  const remove = async (index: number) => {
    focusLater(".form-add");
    if (index >= conditions.length) return setAdding(false);
    const next = conditions.toSpliced(index, 1);
    apply(
      next,
      match === "custom" && logic ? await logicWithout(logic, index + 1) : simple(next, match),
    );
  };

  return (
    <div className="form-rows" ref={box}>
      {(rows.length > 1 || match === "custom") && (
        <div className="form-line">
          <span className="form-quiet">Match</span>
          <SegmentedControl
            size="xs"
            aria-label="Match"
            value={match}
            data={[
              { value: "all", label: "All" },
              { value: "any", label: "Any" },
              { value: "custom", label: "Custom" },
            ]}
            onChange={(how) => {
              setWritingLogic(how === "custom");
              setPrefersAny(how === "any");
              apply(
                conditions,
                how === "custom" ? logic || allOf(conditions) : simple(conditions, how),
              );
            }}
          />
        </div>
      )}
      {match === "custom" && (
        <TextInput
          size="xs"
          aria-label="Logic"
          placeholder="1 AND (2 OR 3)"
          classNames={{ input: "form-mono" }}
          value={logic}
          error={shared.of("logic").length > 0}
          onFocus={() => setWritingLogic(true)}
          onChange={(event) => apply(conditions, event.currentTarget.value)}
        />
      )}
      <Problems problems={shared.of("logic")} />
      {rows.map((condition, index) => (
        <ConditionRow
          {...props}
          key={index}
          number={index + 1}
          condition={condition}
          problems={shared.of(`conditions.${index + 1}`)}
          onEdit={(next) => set(index, next)}
          onPicked={() => focusLater(`[data-number="${index + 1}"] .form-operand`)}
          onRemove={conditions.length || props.isOptional ? () => remove(index) : undefined}
        />
      ))}
      {conditions.length > 0 && <Problems problems={shared.rest} />}
      {(conditions.length > 0 || !hasBlank) && (
        <AddButton
          onClick={() => {
            setAdding(true);
            focusLater(".form-condition");
          }}
        >
          Add condition
        </AddButton>
      )}
    </div>
  );
}

interface RowProps extends BuilderProps {
  number: number;
  condition: Condition;
  problems: Problem[];
  onEdit: (condition: Condition) => void;
  onPicked: () => void;
  onRemove?: () => void;
}

function ConditionRow({
  number,
  condition,
  columns,
  problems,
  onEdit,
  isForVariable,
  ...rest
}: RowProps) {
  const vocabulary = useVocabulary();
  const { column = "", operator = "" } = condition;
  const kindOf = (name: string) => columns.find((other) => other.name === name)?.kind;
  const testsFor = (name: string) => {
    const byKind = isForVariable ? vocabulary?.criteria_by_kind : vocabulary?.tests_by_kind;
    return byKind?.[kindOf(name) ?? "text"] ?? byKind?.other ?? [];
  };
  const takesOf = (name: string) =>
    vocabulary?.tests_by_kind.text?.find((test) => test.value === name)?.takes;
  const offered = testsFor(column);
  const unsuited = (vocabulary?.tests_by_kind.text ?? []).filter(
    (test) => test.value === operator && !offered.some((other) => other.value === operator),
  );
  const takes = takesOf(operator) ?? "value";
  const isUnfinished =
    !column || (takes !== "nothing" && condition.value == null && !condition.variable);
  const shown = isUnfinished ? NO_PROBLEMS : problems;
  const isAbout = (key: string) => shown.some((problem) => problem.setting === key);

  const withOperator = (next: string): Condition => {
    const { value, variable, ignore_case, ...others } = condition;
    if (takesOf(next) === "nothing") return { ...others, operator: next };
    const reshaped = Array.isArray(value) && takesOf(next) !== "list" ? value[0] : value;
    return { ...condition, operator: next, value: isBlank(reshaped) ? undefined : reshaped };
  };

  return (
    <fieldset
      className="form-card form-condition"
      aria-label={`Condition ${number}`}
      data-number={number}
    >
      <span className="form-number">{number}</span>
      <div className="form-condition-parts">
        <ColumnPicker
          label="Column"
          placeholder="Column"
          columns={columns}
          value={column}
          isOpenEnded={isForVariable}
          error={isAbout("column")}
          onChange={(name) => {
            const tests = testsFor(name);
            const suits = tests.some((test) => test.value === operator);
            onEdit({
              ...(suits ? condition : withOperator(tests[0]?.value ?? operator)),
              column: name,
            });
            if (!isForVariable) rest.onPicked();
          }}
        />
        <Select
          size="xs"
          className="form-operator"
          aria-label="Operator"
          comboboxProps={DROPDOWN}
          maxDropdownHeight={300}
          checkIconPosition="right"
          allowDeselect={false}
          data={[...offered, ...unsuited].map(({ value, label }) => ({ value, label }))}
          value={operator || null}
          error={isAbout("operator")}
          onChange={(next) => {
            if (next) onEdit(withOperator(next));
            if (column) rest.onPicked();
          }}
        />
        {takes !== "nothing" && (
          <ConditionOperand
            condition={condition}
            kind={kindOf(column)}
            isList={takes === "list"}
            isPlain={isForVariable}
            error={shown.length > 0 && !isAbout("column") && !isAbout("operator")}
            valuesOf={rest.valuesOf}
            onChange={onEdit}
          />
        )}
      </div>
      {rest.onRemove ? (
        <RemoveButton what={`condition ${number}`} onClick={rest.onRemove} />
      ) : (
        <span />
      )}
      <Problems problems={shown} />
    </fieldset>
  );
}
