import { SegmentedControl, TextInput } from "@mantine/core";
import { plural } from "../words";
import { GroupForm, type GroupProps } from "./GroupForm";
import { leavingOut } from "./groups";
import { Labelled, Problems } from "./parts";
import { asList, asText, changed, isBlank, type Settings, shareOut } from "./values";
import "./sources.css";

const PRESETS = [50, 100, 200, 1000].map((count) => ({
  value: String(count),
  label: count.toLocaleString("en-US"),
}));

export function describeSample(sample: Settings): string {
  const rows = Number(asText(sample.rows) || Number.NaN);
  const parts = [
    Number.isNaN(rows)
      ? "All rows"
      : `${sample.from === "end" ? "Latest" : "First"} ${plural(rows, "row")}`,
    !isBlank(sample.conditions) && plural(asList(sample.conditions).length, "condition"),
    !isBlank(sample.where) && "an expression",
    !isBlank(sample.sort) && "sorted",
  ];
  return parts.filter(Boolean).join(", ");
}

/** The rows of a source that previews use. `mixed` names settings that differ among several. */
export function SampleForm({
  group,
  values,
  onChange,
  problems,
  mixed = [],
}: GroupProps & { mixed?: string[] }) {
  const rows = asText(values.rows);
  const shared = shareOut(problems, ["rows", "from"]);
  const set = (changes: Settings) => onChange(changed(values, changes));
  return (
    <div className="form-stack">
      <Labelled
        label="Rows"
        help="Latest takes the last rows, after the conditions and the sort. Runs always read every row."
      >
        <div className="form-presets">
          <SegmentedControl
            aria-label="Which rows"
            data={[
              { value: "start", label: "First" },
              { value: "end", label: "Latest" },
            ]}
            value={mixed.includes("from") ? "" : asText(values.from) || "start"}
            onChange={(from) => set({ from })}
          />
          <SegmentedControl
            aria-label="How many rows"
            data={[...PRESETS, { value: "all", label: "All" }]}
            value={mixed.includes("rows") ? "" : rows || "all"}
            onChange={(count) => set({ rows: count === "all" ? null : count })}
          />
          <TextInput
            aria-label="Number of rows"
            inputMode="numeric"
            placeholder="Other"
            value={rows}
            error={shared.of("rows").length > 0}
            onChange={(event) => set({ rows: event.currentTarget.value || null })}
          />
        </div>
        <Problems problems={[...shared.of("rows"), ...shared.of("from")]} />
      </Labelled>
      <GroupForm
        group={leavingOut(group, ["rows", "from"])}
        values={values}
        onChange={onChange}
        problems={shared.rest}
      />
    </div>
  );
}

/** Without the settings that say no more than their default. */
export function tidySample(sample: Settings): Settings | undefined {
  const said = Object.entries(sample).filter(
    ([key, value]) => !isBlank(value) && !(key === "from" && value === "start"),
  );
  return said.length ? Object.fromEntries(said) : undefined;
}
