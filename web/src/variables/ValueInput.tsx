import { Autocomplete, SegmentedControl, TextInput } from "@mantine/core";
import { useState } from "react";
import { answer, api } from "../api/client";
import { ExpressionEditor } from "../forms/ExpressionEditor";
import { useAsked } from "../forms/host";
import { DROPDOWN, Problems } from "../forms/parts";
import { UploadButton } from "../forms/UploadButton";
import type { Column, Problem } from "../forms/values";
import { inFlow } from "../store";
import { may } from "../team/session";
import { FilterInput } from "./FilterInput";

export interface ValueProps {
  type: string;
  label: string;
  value: string | undefined;
  onChange: (value: string | undefined) => void;
  /** Those that a filter or an expression will meet. */
  columns: Column[];
  problems: Problem[];
}

// The browser's pickers can show only these. Another spelling, such as one with a zone, stays text.
const PICKERS: Record<string, { type: string; max: string; step?: number; fits: RegExp }> = {
  date: { type: "date", max: "9999-12-31", fits: /^(\d{4}-\d\d-\d\d)?$/ },
  datetime: {
    type: "datetime-local",
    max: "9999-12-31T23:59:59",
    step: 1,
    fits: /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?)?$/,
  },
};

/** The input that fits a variable's type. */
export function ValueInput(props: ValueProps) {
  const { type, label, value, onChange, problems } = props;
  // An emptied input means "no value", but the default must not jump in while the user types.
  const [isEmptied, setEmptied] = useState(false);
  const text = isEmptied ? "" : (value ?? "");
  const setText = (next: string) => {
    setEmptied(!next && type !== "text");
    onChange(next || type === "text" ? next : undefined);
  };
  const [isTyping, setTyping] = useState(false);
  const input = { "aria-label": label, error: problems.length > 0, spellCheck: false, value: text };
  const { fits, ...picker } = PICKERS[type] ?? {};

  const control = () => {
    if (type === "filter") return <FilterInput {...props} />;
    if (type === "expression") {
      return (
        <ExpressionEditor {...props} value={text} onChange={setText} placeholder="price * 1.2" />
      );
    }
    if (type === "file") return <FileInput {...input} onChange={setText} />;
    if (type === "boolean") {
      const data = [
        { value: "true", label: "True" },
        { value: "false", label: "False" },
      ];
      return (
        <SegmentedControl
          fullWidth
          aria-label={label}
          data={data}
          value={text.toLowerCase()}
          onChange={onChange}
        />
      );
    }
    const hasPicker = fits?.test(text) && !isTyping;
    return (
      <TextInput
        {...input}
        {...(hasPicker ? picker : {})}
        value={hasPicker ? text.replace(" ", "T") : text}
        inputMode={type === "number" ? "decimal" : undefined}
        placeholder={value === "" ? "Empty text" : "No value"}
        autoComplete="off"
        onFocus={() => setTyping(!hasPicker)}
        onChange={(event) => setText(event.currentTarget.value)}
      />
    );
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only notices its input being left
    <div
      className="form-field"
      onBlur={() => {
        setEmptied(false);
        setTyping(false);
      }}
    >
      {control()}
      {type !== "expression" && <Problems problems={problems} />}
    </div>
  );
}

function FileInput(input: { value: string; onChange: (path: string) => void }) {
  const files = useAsked(may("editor") ? "files" : null, () =>
    answer(api.GET("/api/forms/files", inFlow())),
  );
  return (
    <div className="form-line">
      <Autocomplete
        {...input}
        flex={1}
        placeholder="Choose a file"
        comboboxProps={DROPDOWN}
        limit={100}
        data={files ?? []}
      />
      <UploadButton variant="default" size="xs" onUploaded={input.onChange} />
    </div>
  );
}
