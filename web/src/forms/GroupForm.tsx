import { SegmentedControl } from "@mantine/core";
import { type ReactNode, useRef, useState } from "react";
import { type Condition, ConditionBuilder } from "./ConditionBuilder";
import { Control } from "./Control";
import { applies, edited, without } from "./groups";
import type { Setting } from "./model";
import { Fold, Labelled, Problems } from "./parts";
import { useScope } from "./scope";
import { TableInput } from "./TableInput";
import {
  asList,
  asText,
  isBlank,
  type Problem,
  type Settings,
  shareOut,
  type Value,
} from "./values";
import { WithValues } from "./WithValues";

export interface GroupProps {
  group: Setting;
  values: Settings;
  onChange: (values: Settings) => void;
  problems: Problem[];
  /** Two settings to a line, as in a list's item. */
  isCompact?: boolean;
  /** Drawn beside the label of the setting with this key. */
  asides?: Record<string, ReactNode>;
  /** Drawn between the common settings and the folded ones. */
  children?: ReactNode;
  foldTitle?: string;
}

export type NodeFormProps = GroupProps & { node: string };

const NO_KEYS: string[] = [];
const WIDE = [
  "expression",
  "code",
  "list",
  "map",
  "group",
  "variants",
  "conditions",
  "several",
  "table",
  "switch",
  "path",
];

/** The settings of one model: the common ones first, and the rest folded away. */
export function GroupForm({
  group,
  values,
  onChange,
  problems,
  isCompact,
  asides,
  children,
  foldTitle = isCompact ? "More" : "More settings",
}: GroupProps) {
  const alternative = useAlternative(group, values, onChange);
  const drawnByOthers = group.fields.flatMap((field) => field.partners);
  const fields = group.fields.filter(
    (field) =>
      !drawnByOthers.includes(field.key) &&
      (!isBlank(values[field.key]) ||
        (applies(field, group, values) && !alternative.others.includes(field.key))),
  );
  const keysOf = (field: Setting) => [field.key, ...field.partners];
  const shared = shareOut(problems, fields.flatMap(keysOf));
  const problemsOf = (field: Setting) => keysOf(field).flatMap((key) => shared.of(key));
  const edit = (changes: Settings) => onChange(edited(group, values, changes));
  const firstAlternative = fields.find((field) =>
    group.alternatives.some(({ keys }) => keys.includes(field.key)),
  );

  const draw = (field: Setting) => {
    const isChosenAbove = alternative.own[0] === field.key;
    const control = {
      setting: field,
      label: field.label,
      value: values[field.key],
      problems: shared.of(field.key),
      onChange: (value: Value | undefined) => edit({ [field.key]: value }),
    };
    const input = field.partners.length ? (
      <JointInput
        field={field}
        values={values}
        onEdit={edit}
        problems={problems.filter((problem) =>
          keysOf(field).includes(problem.setting?.split(".")[0] ?? ""),
        )}
        isOptional={!field.is_required && alternative.own[0] !== field.key}
      />
    ) : field.values_of ? (
      <WithValues {...control} columns={[values[field.values_of] ?? []].flat().map(asText)} />
    ) : (
      <Control {...control} />
    );
    return (
      <div
        key={field.key}
        className="form-stack"
        data-narrow={field.is_narrow || undefined}
        data-wide={WIDE.includes(field.widget) || undefined}
      >
        {field.widget === "switch" || isChosenAbove ? (
          input
        ) : (
          <Labelled label={field.label} help={field.help} aside={asides?.[field.key]}>
            {input}
          </Labelled>
        )}
      </div>
    );
  };

  const folded = fields.filter((field) => field.is_folded);
  const setCount = folded.filter((field) => !isBlank(values[field.key])).length;
  const blank = fields.filter((field) => isBlank(values[field.key]));
  const isUnfinished = blank.length === fields.length || blank.some((field) => field.is_required);
  return (
    <div className={isCompact ? "form-pairs" : "form-stack form-group"}>
      {fields
        .filter((field) => !field.is_folded)
        .flatMap((field) =>
          field === firstAlternative ? [alternative.chooser, draw(field)] : [draw(field)],
        )}
      {children}
      {!isUnfinished && <Problems problems={shared.rest} />}
      {folded.length > 0 && (
        <Fold
          title={foldTitle}
          note={setCount ? `${setCount} set` : undefined}
          mustOpen={folded.some((field) => problemsOf(field).length > 0)}
        >
          {folded.map(draw)}
        </Fold>
      )}
    </div>
  );
}

/** Settings that exclude each other. What was typed for one comes back on returning to it. */
function useAlternative(group: Setting, values: Settings, onChange: (values: Settings) => void) {
  const [picked, setPicked] = useState<string>();
  const putAside = useRef<Record<string, Settings>>({});
  const all = group.alternatives;
  const inUse = all.filter(({ keys }) => keys.some((key) => !isBlank(values[key])));
  const active =
    inUse.find(({ label }) => label === picked) ??
    inUse[0] ??
    all.find(({ label }) => label === picked) ??
    all[0];
  if (!active || all.length < 2) return { own: NO_KEYS, others: NO_KEYS, chooser: null };
  // Emptying the one in use must not swap the input away from under the cursor.
  if (active.label !== picked) setPicked(active.label);
  const choose = (label: string) => {
    putAside.current[active.label] = Object.fromEntries(
      active.keys.map((key) => [key, values[key]]),
    );
    setPicked(label);
    const leaving = all.filter((other) => other.label !== label).flatMap(({ keys }) => keys);
    onChange(edited(group, values, { ...without(leaving), ...putAside.current[label] }));
  };
  const chooser = (
    <SegmentedControl
      key="#alternative"
      size="xs"
      fullWidth
      data-wide
      aria-label={all.map(({ label }) => label).join(" or ")}
      data={all.map(({ label }) => label)}
      value={active.label}
      onChange={choose}
    />
  );
  return {
    own: active.keys,
    others: all.filter((other) => other !== active).flatMap(({ keys }) => keys),
    chooser,
  };
}

interface JointProps {
  field: Setting;
  values: Settings;
  onEdit: (changes: Settings) => void;
  problems: Problem[];
  isOptional: boolean;
}

/** An input that sets two settings: conditions with their logic, or a table's rows and columns. */
function JointInput({ field, values, onEdit, problems, isOptional }: JointProps) {
  const { columnsOf, valuesOf } = useScope();
  const [partner = ""] = field.partners;
  if (field.widget === "table") {
    return (
      <TableInput
        columns={asList(values[partner]).map(asText)}
        rows={asList(values[field.key]).map((row) => asList(row) as (string | null)[])}
        problems={problems}
        onChange={(columns, rows) =>
          onEdit({ [partner]: columns, [field.key]: rows.length ? rows : undefined })
        }
      />
    );
  }
  return (
    <ConditionBuilder
      columns={columnsOf(field.of)}
      valuesOf={valuesOf && ((column) => valuesOf(field.of, column))}
      isOptional={isOptional}
      value={{
        conditions: asList(values[field.key]).map((item) => (item ?? {}) as Condition),
        logic: asText(values[partner]),
      }}
      problems={problems}
      onChange={({ conditions, logic }) =>
        onEdit({
          [field.key]: conditions as Value,
          [partner]: logic ?? undefined,
        })
      }
    />
  );
}
