/** The forms of nodes that read or write: they offer the project's files, sheets and tables. */

import { Button, Tooltip } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import { linkTo } from "../shell/navigation";
import { ColumnTable, KindSelect, MISSING, withMissing } from "./ColumnTable";
import { GroupForm, type NodeFormProps } from "./GroupForm";
import { leavingOut } from "./groups";
import type { Offers, Setting } from "./model";
import { Fold, Problems } from "./parts";
import { describeSample, SampleForm, tidySample } from "./SampleForm";
import { ScopeContext } from "./scope";
import { UploadButton } from "./UploadButton";
import { useNodeScope, useOffers } from "./useNode";
import { asMapping, asText, changed, isBlank, type Settings, shareOut, type Value } from "./values";
import "./sources.css";

/** Once several files or sheets are read, the column that says which is no longer a rare wish. */
const TELLS_APART: Record<string, string> = { file_column: "path", sheet_column: "sheet" };
const areSeveral = (value: Value | undefined) => Array.isArray(value) || /[*?]/.test(asText(value));

/** The form with what the project offers, and without the settings that this place cannot use. */
function offering(group: Setting, offers: Offers | undefined, values: Settings): Setting {
  const unused = offers?.unused ?? ["table", "connection", "sheet"];
  const offered = (field: Setting): Setting => {
    const choices = offers?.choices[field.key] ?? field.choices;
    const found = offers?.detected.find(({ key }) => key === field.key);
    const placeholder = found ? `Detected: ${found.words}` : field.placeholder;
    if (field.name)
      return {
        ...field,
        name: { ...field.name, choices, widget: choices.length ? "suggested" : field.name.widget },
      };
    const listing = choices.length && field.widget === "text" ? "suggested" : field.widget;
    const widget = field.key === "connection" ? "choice" : listing;
    const is_folded = field.is_folded && !areSeveral(values[TELLS_APART[field.key] ?? ""]);
    return { ...field, choices, placeholder, widget, is_folded };
  };
  const fields = group.fields.filter(({ key }) => !unused.includes(key) || !isBlank(values[key]));
  return { ...group, fields: fields.map(offered) };
}

export function OfferingForm({ node, ...props }: NodeFormProps) {
  const offers = useOffers(node);
  const path = offers?.flow && (
    <a className="form-link" {...linkTo(offers.flow)}>
      Open it
    </a>
  );
  const group = offering(props.group, offers, props.values);
  return <GroupForm {...props} group={group} asides={{ path }} />;
}

export function SourceForm({ node, group, values, onChange, problems, children }: NodeFormProps) {
  const offers = useOffers(node);
  const scope = useNodeScope(node, offers?.columns);
  const shared = shareOut(problems, ["types", "sample"]);
  const set = (changes: Settings) => onChange(changed(values, changes));
  const sample = group.fields.find(({ key }) => key === "sample");
  const types = asMapping(values.types);
  const columns = withMissing(offers?.columns ?? [], Object.keys(types));
  const declared = Object.keys(types).length;
  const setType = (name: string, kind: string | undefined) => {
    const next = changed(types, { [name]: kind });
    set({ types: isBlank(next) ? undefined : next });
  };
  return (
    <ScopeContext value={scope}>
      <GroupForm
        group={offering(leavingOut(group, ["types", "sample"]), offers, values)}
        values={values}
        onChange={onChange}
        problems={shared.rest}
        asides={{ path: <UploadButton onUploaded={(path) => set({ path })} /> }}
        foldTitle="Reading options"
      >
        {offers && offers.detected.length > 0 && (
          <Detected group={group} offers={offers} values={values} onSave={set} />
        )}
        {children}
      </GroupForm>
      {columns.length > 0 && (
        <Fold
          title="Column types"
          note={declared ? `${declared.toLocaleString("en-US")} set` : undefined}
          mustOpen={shared.of("types").length > 0}
        >
          <Problems problems={shared.of("types")} />
          <ColumnTable
            label="Column types"
            columns={columns}
            rowProps={({ kind }) => ({ "data-state": kind === MISSING ? "missing" : undefined })}
            header={() => (
              <>
                <span className="column-name">Name</span>
                <span className="column-kind">Type</span>
              </>
            )}
            row={(column) => (
              <>
                <span className="column-name" title={column.name}>
                  {column.name}
                </span>
                <KindSelect
                  column={column}
                  declared={asText(types[column.name])}
                  onChange={(kind) => setType(column.name, kind)}
                />
              </>
            )}
          />
        </Fold>
      )}
      {sample && (columns.length > 0 || !isBlank(values.sample)) && (
        <Fold
          title="Sample for previews"
          note={isBlank(values.sample) ? undefined : describeSample(asMapping(values.sample))}
          mustOpen={shared.of("sample").length > 0}
        >
          <SampleForm
            group={sample}
            values={asMapping(values.sample)}
            problems={shared.of("sample")}
            onChange={(next) => set({ sample: tidySample(next) })}
          />
        </Fold>
      )}
    </ScopeContext>
  );
}

interface DetectedProps {
  group: Setting;
  offers: Offers;
  values: Settings;
  onSave: (changes: Settings) => void;
}

function Detected({ group, offers, values, onSave }: DetectedProps) {
  const unsaved = offers.detected.flatMap(({ key, value }): [string, Value][] => {
    if (key !== "types") return isBlank(values[key]) ? [[key, value as Value]] : [];
    const [found, declared] = [asMapping(value as Value), asMapping(values.types)];
    return Object.keys(found).every((name) => Object.hasOwn(declared, name))
      ? []
      : [[key, { ...found, ...declared }]];
  });
  return (
    <section className="form-note form-detected" aria-label="Detected">
      <div className="form-label">
        {unsaved.length ? "Detected in the file" : "How the file is read"}
        <span className="form-aside">
          {unsaved.length ? (
            <Tooltip
              label="Keep these as settings, so that a later file is read in the same way or refused."
              multiline
              maw={240}
            >
              <Button
                variant="default"
                size="compact-xs"
                onClick={() => onSave(Object.fromEntries(unsaved))}
              >
                Save as settings
              </Button>
            </Tooltip>
          ) : (
            <span className="form-line">
              <IconCheck size={13} aria-hidden /> Saved
            </span>
          )}
        </span>
      </div>
      <dl>
        {offers.detected
          .filter(({ key }) => key !== "types")
          .map(({ key, words }) => (
            <div key={key}>
              <dt>{group.fields.find((field) => field.key === key)?.label}</dt>
              <dd title={words}>{words}</dd>
            </div>
          ))}
      </dl>
    </section>
  );
}
