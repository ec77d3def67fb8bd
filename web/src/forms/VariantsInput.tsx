import { Select } from "@mantine/core";
import { useState } from "react";
import { Control, type ControlProps } from "./Control";
import { GroupForm } from "./GroupForm";
import type { Setting } from "./model";
import { DROPDOWN, Problems } from "./parts";
import { asMapping, isBlank, isMapping, isSame, type Value } from "./values";

const tagOf = (variant: Setting, tag: string | null) =>
  variant.fields.find(({ key }) => key === tag);

/** Whether a value has the shape of this variant. */
export function fits(variant: Setting, tag: string | null, value: Value | undefined): boolean {
  if (Array.isArray(value)) return ["list", "several"].includes(variant.widget);
  if (!isMapping(value)) {
    if (variant.widget === "choice")
      return variant.choices.some((choice) => choice.value === value);
    return !variant.item && variant.widget !== "group";
  }
  if (tag)
    return tagOf(variant, tag)?.choices.some((choice) => choice.value === value[tag]) ?? false;
  return (
    variant.widget === "map" ||
    Object.keys(value).every((key) => variant.fields.some((field) => field.key === key))
  );
}

/** A setting that takes one of several shapes: choose which, then fill that in. */
export function VariantsInput(props: ControlProps) {
  const { setting, label, value, onChange, problems } = props;
  const { variants, tag } = setting;
  const [picked, setPicked] = useState(tag ? undefined : variants[0]);
  const fitting = isBlank(value) ? [] : variants.filter((variant) => fits(variant, tag, value));
  const active = fitting.find((variant) => variant.label === picked?.label) ?? fitting[0] ?? picked;
  const choose = (chosen: string | null) => {
    const variant = variants.find((other) => other.label === chosen);
    if (!variant) return;
    setPicked(variant);
    // Settings that both have, such as the columns, are kept.
    const isShared = (key: string) =>
      key !== tag &&
      variant.fields.some(
        (field) =>
          field.key === key &&
          isSame(field.widget, active?.fields.find((other) => other.key === key)?.widget),
      );
    const kept = Object.entries(asMapping(value)).filter(([key]) => isShared(key));
    const next =
      variant.widget === "group"
        ? { ...asMapping(variant.start as Value), ...Object.fromEntries(kept) }
        : (variant.start as Value);
    onChange(isBlank(next) ? undefined : next);
  };
  const isFixed = (field: Setting) => field.widget === "choice" && field.choices.length === 1;
  return (
    <div className="form-rows">
      <Select
        size="xs"
        aria-label={`Kind of ${label.toLowerCase()}`}
        placeholder="Choose what to do"
        comboboxProps={DROPDOWN}
        maxDropdownHeight={340}
        allowDeselect={false}
        data={variants.map((variant) => variant.label)}
        renderOption={({ option }) => (
          <span className="form-explained">
            {option.value}
            <small>{variants.find((variant) => variant.label === option.value)?.help}</small>
          </span>
        )}
        value={active?.label ?? null}
        onChange={choose}
      />
      {active?.widget === "group" ? (
        <GroupForm
          key={active.label}
          group={{ ...active, fields: active.fields.filter((field) => !isFixed(field)) }}
          values={asMapping(value)}
          problems={problems}
          onChange={onChange}
          isCompact
        />
      ) : active && !isFixed(active) ? (
        <Control {...props} key={active.label} setting={active} />
      ) : (
        !isBlank(value) && <Problems problems={problems} />
      )}
    </div>
  );
}
