import { MultiSelect, Select } from "@mantine/core";
import { type Edit, edit } from "../store";
import type { Setting } from "./model";
import { DROPDOWN, Labelled, Problems } from "./parts";
import { useScope } from "./scope";
import { setSettings } from "./useNode";
import { asText, asTexts, isBlank, type Problem, type Settings } from "./values";

interface Props {
  node: string;
  fields: Setting[];
  values: Settings;
  problemsOf: (key: string) => Problem[];
}

/** A node's wires, for those who would rather choose than drag. */
export function InputPickers({ node, fields, values, problemsOf }: Props) {
  const ports = useScope().nodes ?? [];
  if (!fields.length) return null;

  const picker = (field: Setting) => {
    const given = values[field.key];
    const wired = field.item ? asTexts(given) : [asText(given)].filter(Boolean);
    const problems = isBlank(given) ? [] : problemsOf(field.key);
    const rewire = (next: string[]) => {
      const wire = (op: "connect" | "disconnect", source: string): Edit => ({
        op,
        source,
        node,
        slot: field.key,
      });
      const edits = [
        ...wired
          .filter((source) => !next.includes(source))
          .map((source) => wire("disconnect", source)),
        ...next
          .filter((source) => !wired.includes(source))
          .map((source) => wire("connect", source)),
      ];
      void edit(edits.length ? edits : setSettings(node, { [field.key]: next }));
    };
    const input = {
      "aria-label": field.label,
      data: [...new Set([...ports, ...wired])],
      comboboxProps: DROPDOWN,
      searchable: true,
      selectFirstOptionOnChange: true,
      limit: 200,
      nothingFoundMessage: "No other node has this name",
      placeholder: wired.length ? "Add…" : "Choose a node",
      error: problems.length > 0,
    };
    return (
      <div className="form-stack" key={field.key}>
        <Labelled label={field.label} help={field.help}>
          {field.item ? (
            <MultiSelect {...input} withPillsReorder value={wired} onChange={rewire} />
          ) : (
            <Select
              {...input}
              allowDeselect={false}
              clearable={!field.is_required}
              value={wired[0] ?? null}
              onChange={(source) => rewire(source ? [source] : [])}
            />
          )}
          <Problems problems={problems} />
        </Labelled>
      </div>
    );
  };
  return <div className="form-inline form-inputs">{fields.map(picker)}</div>;
}
