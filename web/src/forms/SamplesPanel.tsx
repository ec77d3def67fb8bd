import { Button, Checkbox } from "@mantine/core";
import { useState } from "react";
import { edit, useDesigner } from "../store";
import { plural } from "../words";
import { suggestValues, useCalm, useVocabulary } from "./host";
import { describeSample, SampleForm, tidySample } from "./SampleForm";
import { ScopeContext } from "./scope";
import { differences, setSettings, useUnanswered } from "./useNode";
import {
  asMapping,
  type Column,
  changed,
  isBlank,
  isSame,
  type Settings,
  shareOut,
  type Value,
} from "./values";
import "./tables.css";

const CRITERIA = ["conditions", "logic", "where"];

/** The samples of all sources, or of chosen ones, set together. */
export function SamplesPanel() {
  const nodes = useDesigner((state) => state.data.nodes);
  const cards = useDesigner((state) => state.cards);
  const states = useDesigner((state) => state.states);
  const group = useVocabulary()?.forms.source?.fields.find(({ key }) => key === "sample");
  const sources = Object.values(cards).filter(({ type }) => type === "source");
  const [unticked, setUnticked] = useState<string[]>([]);
  const chosen = sources.map(({ name }) => name).filter((name) => !unticked.includes(name));
  const [unanswered, change] = useUnanswered((samples: Record<string, Settings | undefined>) =>
    edit(
      Object.entries(samples).map(([node, sample]) => setSettings(node, { sample })),
      { merge: `samples: ${Object.keys(samples)}` },
    ),
  );
  const sampleOf = (node: string) =>
    asMapping(Object.hasOwn(unanswered, node) ? unanswered[node] : (nodes[node]?.sample as Value));
  const setAll = (next: (sample: Settings) => Settings) =>
    change(Object.fromEntries(chosen.map((node) => [node, tidySample(next(sampleOf(node)))])));

  const samples = chosen.map(sampleOf);
  const [first = {}] = samples;
  const differing = [...new Set(samples.flatMap(Object.keys))].filter((key) =>
    samples.some((sample) => !isSame(sample[key], first[key])),
  );
  // Conditions and their logic only mean something together.
  const withCriteria = (keys: string[]) =>
    keys.some((key) => CRITERIA.includes(key)) ? [...keys, ...CRITERIA] : keys;
  const mixed = withCriteria(differing);
  const shared = Object.fromEntries(Object.entries(first).filter(([key]) => !mixed.includes(key)));
  const problems = useCalm(
    chosen.flatMap((node) =>
      shareOut(states[node]?.problems ?? [], ["sample"])
        .of("sample")
        .map((problem) =>
          chosen.length > 1 ? { ...problem, message: `In ${node}: ${problem.message}` } : problem,
        ),
    ),
    unanswered,
  );

  // A half-typed sample breaks its source for a moment, which must not empty the pickers.
  const [known] = useState(new Map<string, Column[]>());
  for (const { name } of sources)
    known.set(name, states[name]?.columns[""] ?? known.get(name) ?? []);
  const names = chosen.map((node) => new Set(known.get(node)?.map(({ name }) => name)));
  const common = (known.get(chosen[0] ?? "") ?? []).filter(({ name }) =>
    names.every((set) => set.has(name)),
  );
  const scope = {
    columnsOf: () => common,
    valuesOf: (_: string | null, column: string) => suggestValues(chosen[0] ?? "", column),
  };

  if (!sources.length) return <p className="form-empty">This flow has no sources yet.</p>;
  return (
    <div className="samples">
      <fieldset className="samples-sources" aria-label="Sources">
        <Checkbox
          label="All sources"
          checked={chosen.length === sources.length}
          indeterminate={chosen.length > 0 && chosen.length < sources.length}
          onChange={() => setUnticked(chosen.length === sources.length ? chosen : [])}
        />
        {sources.map(({ name, label }) => (
          <Checkbox
            key={name}
            label={label ?? name}
            description={describeSample(sampleOf(name))}
            checked={chosen.includes(name)}
            onChange={(event) =>
              setUnticked(
                event.currentTarget.checked
                  ? unticked.filter((other) => other !== name)
                  : [...unticked, name],
              )
            }
          />
        ))}
      </fieldset>
      <div className="form-stack">
        {!chosen.length && <p className="form-empty">Tick the sources to sample.</p>}
        {group && chosen.length > 0 && (
          <ScopeContext value={scope}>
            <SampleForm
              key={chosen.join()}
              group={group}
              values={shared}
              mixed={mixed}
              problems={problems}
              onChange={(next) => {
                const keys = withCriteria(Object.keys(differences(shared, next)));
                void setAll((sample) =>
                  changed(sample, Object.fromEntries(keys.map((key) => [key, next[key]]))),
                );
              }}
            />
            {chosen.length > 1 && (
              <div className="form-note">
                {mixed.length > 0 &&
                  "These sources have different samples. What you change here is set for each of them. "}
                {common.length
                  ? `Conditions and sorts can use the ${plural(common.length, "column")} that they share.`
                  : "They share no column, so tick one source to give it conditions or a sort."}
              </div>
            )}
            <div className="form-line samples-foot">
              <Button
                variant="default"
                disabled={samples.every(isBlank)}
                onClick={() => setAll(() => ({}))}
              >
                {chosen.length > 1 ? "Remove these samples" : "Remove this sample"}
              </Button>
              <span className="form-aside">Samples change previews only. Runs read every row.</span>
            </div>
          </ScopeContext>
        )}
      </div>
    </div>
  );
}
