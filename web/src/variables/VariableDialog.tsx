import { Button, Modal, Select, Textarea, TextInput } from "@mantine/core";
import { type FormEvent, useState } from "react";
import { answer, api } from "../api/client";
import { useAsked, useCalm, useVocabulary } from "../forms/host";
import { KindIcon } from "../forms/KindIcon";
import { DROPDOWN, Labelled, Problems } from "../forms/parts";
import type { Problem } from "../forms/values";
import { type Edit, edit, setValue, useDesigner } from "../store";
import { type Report, textOf, useColumnsFor } from "./reports";
import { ValueInput } from "./ValueInput";

interface Props {
  /** The variable to edit, or null for a new one. */
  name: string | null;
  report?: Report;
  onClose: () => void;
}

export function VariableDialog({ name, report, onClose }: Props) {
  const variables = useDesigner((state) => state.data.variables);
  const [before] = useState(name === null ? undefined : variables[name]);
  const types = useVocabulary()?.variable_types ?? [];
  const columns = useColumnsFor(report);
  const [label, setLabel] = useState(before?.label ?? "");
  const [typedName, setTypedName] = useState(name ?? undefined);
  const [type, setType] = useState(before?.type ?? "text");
  const [value, setDefault] = useState(textOf(before?.default));
  const [description, setDescription] = useState(before?.description ?? "");
  const [refusal, setRefusal] = useState<Problem[]>([]);
  const taken = Object.keys(variables).filter((other) => other !== name);
  const draft = { label, name: typedName ?? null, taken, type, default: value ?? null };
  const check = () => answer(api.POST("/api/forms/variable", { body: draft }));
  const checked = useAsked(JSON.stringify(draft), check);
  const problems = useCalm(checked?.problems ?? [], JSON.stringify(draft));
  const about = (setting: string) => problems.filter((problem) => problem.setting === setting);
  const apiName = typedName ?? checked?.name ?? "";

  const save = async (event: FormEvent) => {
    event.preventDefault();
    const unapplied = event.currentTarget.querySelector("[data-unapplied]");
    const now = await check();
    if (unapplied || now.problems.length || !now.name) return;
    // An untouched default keeps the form that it has in the file.
    const isDefaultKept = before && value === textOf(before.default);
    const settings = {
      type,
      ...(isDefaultKept ? {} : { default: value || null }),
      label: label.trim() && label !== now.name ? label.trim() : null,
      description: description || null,
    };
    const renaming: Edit[] =
      name !== null && name !== now.name
        ? [{ op: "rename_variable", variable: name, name: now.name }]
        : [];
    const saved = await edit([...renaming, { op: "set_variable", name: now.name, settings }], {
      onError: (error) => setRefusal([error]),
    });
    if (!saved) return;
    if (type !== before?.type) setValue(now.name, undefined);
    onClose();
  };

  return (
    <Modal
      opened
      onClose={onClose}
      title={name === null ? "New variable" : "Edit variable"}
      size={500}
    >
      <form className="form-stack" onSubmit={save} noValidate>
        <div className="form-inline form-inputs">
          <Labelled label="Name">
            <TextInput
              data-autofocus
              aria-label="Name"
              placeholder={name ?? "Start date"}
              autoComplete="off"
              value={label}
              onChange={(event) => setLabel(event.currentTarget.value)}
            />
          </Labelled>
          <Labelled
            label="API name"
            help="Expressions, paths and commands know the variable by this name. Those in this flow follow a change."
          >
            <TextInput
              aria-label="API name"
              placeholder="Start_date"
              classNames={{ input: "form-mono" }}
              spellCheck={false}
              autoComplete="off"
              value={apiName}
              error={about("name").length > 0}
              onChange={(event) => setTypedName(event.currentTarget.value)}
            />
          </Labelled>
        </div>
        <Problems problems={about("name")} />
        <Labelled label="Type">
          <Select
            aria-label="Type"
            comboboxProps={DROPDOWN}
            maxDropdownHeight={300}
            allowDeselect={false}
            leftSection={<KindIcon kind={type} />}
            leftSectionPointerEvents="none"
            data={types}
            renderOption={({ option }) => (
              <span className="form-option">
                <KindIcon kind={option.value} />
                <span>{option.label}</span>
              </span>
            )}
            value={type}
            onChange={(next) => {
              setType(next ?? type);
              setDefault(next === before?.type ? textOf(before?.default) : undefined);
            }}
          />
        </Labelled>
        <Labelled
          label="Default value"
          help="Without a default, a run asks for a value."
          aside={
            value !== undefined && (
              <button type="button" className="form-link" onClick={() => setDefault(undefined)}>
                Clear
              </button>
            )
          }
        >
          <ValueInput
            key={type}
            type={type}
            label="Default value"
            value={value}
            onChange={(next) => setDefault(next || undefined)}
            columns={columns}
            problems={about("default")}
          />
        </Labelled>
        <Labelled label="Description">
          <Textarea
            aria-label="Description"
            placeholder="What it is for"
            autosize
            minRows={2}
            maxRows={6}
            value={description}
            onChange={(event) => setDescription(event.currentTarget.value)}
          />
        </Labelled>
        <Problems problems={refusal} />
        <div className="variable-buttons">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" disabled={!(typedName ?? label).trim()}>
            {name === null ? "Create" : "Save"}
          </Button>
        </div>
      </form>
    </Modal>
  );
}
