import { Button, Skeleton, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { OperatorIcon, useOperator } from "../shell/OperatorIcon";
import { edit, select, useDesigner } from "../store";

import { GroupForm, type NodeFormProps } from "./GroupForm";
import { withLabels, without } from "./groups";
import { useCalm, useVocabulary } from "./host";
import { InputPickers } from "./InputPickers";
import type { Setting } from "./model";
import { Notices } from "./Notices";
import { OfferingForm, SourceForm } from "./PlaceForms";
import { PythonForm } from "./PythonForm";
import { Fold, Labelled, NameInput, Problems } from "./parts";
import { SelectForm } from "./SelectForm";
import { ScopeContext } from "./scope";
import { useNodeScope, useSettings } from "./useNode";
import { asText, changed, NO_PROBLEMS, type Problem, type Settings, shareOut } from "./values";

const DRAWN_APART = ["type", "label", "description", "scan"];

/** Operators that have more than the form made from their model. */
const HAND_BUILT: Record<string, (props: NodeFormProps) => React.ReactNode> = {
  source: SourceForm,
  output: OfferingForm,
  subflow: OfferingForm,
  select: SelectForm,
  python: PythonForm,
};

export function SettingsPanel() {
  const node = useDesigner((state) => state.selected);
  const path = useDesigner((state) => state.path);
  const vocabulary = useVocabulary();
  // Renaming makes a new form, which should open where the old one was.
  const [isAboutOpen, setAboutOpen] = useState(false);
  if (node === null) return <p className="form-empty">Select a node to see its settings.</p>;
  if (!vocabulary) {
    return (
      <div className="form-body form-stack" role="status" aria-label="Loading the settings">
        {[24, 48, 48].map((height, index) => (
          <Skeleton key={String(index)} height={height} />
        ))}
      </div>
    );
  }
  return (
    <NodeForm
      key={`${path}/${node}`}
      node={node}
      forms={vocabulary.forms}
      about={[isAboutOpen, setAboutOpen]}
    />
  );
}

interface Props {
  node: string;
  forms: Record<string, Setting>;
  about: [boolean, (isOpen: boolean) => void];
}

function NodeForm({ node, forms, about }: Props) {
  const [values, replace] = useSettings(node);
  const state = useDesigner((designer) => designer.states[node]);
  const operator = useOperator(asText(values.type));
  const scope = useNodeScope(node);

  const form = forms[asText(values.type)];
  const fields = form?.fields ?? [];
  const problems = useCalm(state?.problems ?? NO_PROBLEMS, values).map((problem) => ({
    ...problem,
    message: withLabels(problem.message, fields),
  }));
  const inputs = fields.filter((field) => field.widget === "node");
  const strays = form
    ? Object.keys(values).filter((key) => !fields.some((field) => field.key === key))
    : [];
  // The heading, this fold and the results pane draw the other settings that every node has.
  const common = fields
    .filter(({ key, is_common }) => is_common && !DRAWN_APART.includes(key))
    .filter(({ key }) => operator?.takes_input || key in values || !key.startsWith("disabled"));
  const commonKeys = common.map(({ key }) => key);
  const apart = shareOut(problems, [
    ...inputs.map(({ key }) => key),
    ...strays,
    ...DRAWN_APART,
    ...commonKeys,
  ]);
  const own = fields.filter((field) => field.widget !== "node" && !field.is_common);
  const isUnwired = inputs.some(({ key }) => apart.of(key).length > 0);
  const isAboutInputs = isUnwired || inputs.length > 1 || inputs[0]?.key === "inputs";
  const set = (changes: Settings) => replace(changed(values, changes));
  const Form = HAND_BUILT[asText(values.type)] ?? GroupForm;
  const pickers = (
    <InputPickers node={node} fields={inputs} values={values} problemsOf={apart.of} />
  );
  const commonProblems = problems.filter(({ setting }) => commonKeys.includes(setting ?? ""));

  return (
    <section className="form-panel" aria-label={`Settings of ${node}`}>
      <header className="form-head">
        <span className="form-icon">
          <OperatorIcon type={asText(values.type)} />
        </span>
        <TextInput
          variant="unstyled"
          className="form-title"
          flex={1}
          aria-label="Label"
          placeholder={node}
          value={asText(values.label)}
          onChange={(event) => set({ label: event.currentTarget.value || undefined })}
        />
        <span className="form-tag" title={operator?.summary}>
          {operator?.title ?? asText(values.type)}
        </span>
      </header>
      <div className="form-body form-stack">
        {state?.is_disabled && (
          <div className="form-note">
            It is disabled, so its input passes through unchanged.{" "}
            {asText(values.disabled).toLowerCase() === "true" ? (
              <button
                type="button"
                className="form-link"
                onClick={() => set({ disabled: undefined })}
              >
                Enable it
              </button>
            ) : (
              `The variable ${asText(values.disabled_by)} is true.`
            )}
          </div>
        )}
        {state?.blocked_by.slice(0, 1).map((broken) => (
          <div className="form-note" data-warning key={broken}>
            Its columns are unknown until{" "}
            <button type="button" className="form-link" onClick={() => select(broken)}>
              {broken}
            </button>{" "}
            is put right.
          </div>
        ))}
        <Problems problems={[...apart.of("type"), ...apart.of("scan"), ...apart.of("label")]} />
        {strays.map((key) => (
          <div className="form-field" key={key}>
            <Problems problems={apart.of(key)} />
            <Button
              variant="default"
              size="compact-xs"
              className="form-add"
              onClick={() => set(without([key]))}
            >
              Remove “{key}”
            </Button>
          </div>
        ))}
        <ScopeContext value={scope}>
          {isAboutInputs && pickers}
          {form && (
            <Form
              node={node}
              group={{ ...form, fields: own }}
              values={values}
              problems={apart.rest}
              onChange={replace}
            >
              <Notices notices={state?.notices ?? []} {...{ fields, values }} onChange={set} />
            </Form>
          )}
          <Fold
            title="Name, checkpoint and disabling"
            state={about}
            mustOpen={commonProblems.length + apart.of("description").length > 0}
          >
            {!isAboutInputs && pickers}
            <NodeName node={node} />
            <Labelled label="Description">
              <Textarea
                aria-label="Description"
                placeholder="A note for whoever reads the flow"
                autosize
                minRows={2}
                maxRows={8}
                value={asText(values.description)}
                onChange={(event) => set({ description: event.currentTarget.value || undefined })}
              />
              <Problems problems={apart.of("description")} />
            </Labelled>
            {form && (
              <GroupForm
                group={{ ...form, fields: common, alternatives: [] }}
                values={values}
                problems={commonProblems}
                onChange={replace}
              />
            )}
          </Fold>
        </ScopeContext>
      </div>
    </section>
  );
}

function NodeName({ node }: { node: string }) {
  const [refusal, setRefusal] = useState<Problem[]>([]);
  return (
    <Labelled
      label="Name"
      help="Queries and commands know the node by this name. Those in this flow follow a change."
    >
      <NameInput
        aria-label="Node name"
        value={node}
        error={refusal.length > 0}
        onCommit={(name) =>
          edit(
            { op: "rename_node", node, name: name.trim() },
            { onError: (error) => setRefusal([error]) },
          )
        }
      />
      <Problems problems={refusal} />
    </Labelled>
  );
}
