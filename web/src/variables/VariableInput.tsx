import type { ReactNode } from "react";
import { useDesigner, type Value } from "../store";
import { textOf, useColumnsFor, useReports } from "./reports";
import { ValueInput } from "./ValueInput";
import "./variables.css";

interface Props {
  /** A variable of the open flow. */
  name: string;
  value: Value | undefined;
  onChange: (value: string | undefined) => void;
  label?: string;
  error?: string | null;
}

/** A labelled input for a variable's value. With no value, it shows the default. */
export function VariableInput({ name, value, onChange, label, error }: Props): ReactNode {
  const variable = useDesigner((state) => state.data.variables[name]);
  const type = variable?.type ?? "text";
  const columns = useColumnsFor(useReports(type === "filter" || type === "expression")?.[name]);
  const title = label ?? variable?.label ?? name;
  return (
    <div className="form-field">
      <div className="form-label">{title}</div>
      <ValueInput
        type={type}
        label={title}
        value={textOf(value ?? variable?.default)}
        onChange={onChange}
        columns={columns}
        problems={error ? [{ message: error }] : []}
      />
    </div>
  );
}
