import { FileInput, NativeSelect, TextInput } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { answer, api, type Schemas } from "../api/client";
import { ENGINE_NAMES, type Engine, useEngines } from "../run/engines";
import { may } from "../team/session";
import { ValueInput } from "../variables/ValueInput";
import { capitalised } from "../words";
import { ofFlow, type Remark, spelt, useFetched } from "./data";
import "../forms/forms.css";
import "../variables/variables.css";

export type Question = Schemas["FormQuestion"];
export type Answers = Record<string, unknown>;

export const useRunForm = (flow: string) =>
  useFetched(flow, () => answer(api.GET("/api/v1/form", ofFlow(flow))));

const prefixOf = (question: Question) => `variable "${question.name}"`;

/** A filter keeps its last whole value while a condition is half made, which would mislead. */
export function requireFinished(form: HTMLFormElement) {
  if (form.querySelector("[data-unapplied]")) {
    throw new Error("Finish or remove the unfinished condition first.");
  }
}

/** Those that no question shows. */
export const otherProblems = (problems: Remark[], questions: Question[]) =>
  problems.filter(({ message }) => !questions.some((one) => message.startsWith(prefixOf(one))));

interface Props {
  questions: Question[];
  answers: Answers;
  onChange: (answers: Answers) => void;
  problems: Remark[];
  /** Files come from the user's computer, and not from the project. */
  takesUploads?: boolean;
}

/** An input for each variable of a published flow. */
export function Questions({ questions, answers, onChange, problems, takesUploads }: Props) {
  return questions.map((question) => {
    const { name, type, label, description, columns } = question;
    const given = answers[name] ?? question.default ?? undefined;
    const value = given === undefined ? undefined : spelt(given);
    const set = (next: unknown) => onChange({ ...answers, [name]: next ?? undefined });
    const own = problems
      .filter(({ message }) => message.startsWith(prefixOf(question)))
      .map(({ message }) => message.slice(prefixOf(question).length))
      .map((rest) => (rest.startsWith(":") ? capitalised(rest.slice(2)) : "This needs a value."));
    const prompt = question.default ? `Choose a file, or use ${question.default}` : "Choose a file";
    return (
      <div className="form-field" key={name}>
        <div className="form-label">{label}</div>
        {description && <p className="quiet">{description}</p>}
        {type !== "file" ? (
          <ValueInput
            {...{ type, label, value, columns }}
            onChange={set}
            problems={own.map((message) => ({ message }))}
          />
        ) : takesUploads && question.takes_upload ? (
          <FileInput
            aria-label={`${label}: ${given instanceof File ? given.name : prompt}`}
            error={own[0]}
            size="xs"
            clearable
            clearButtonProps={{ "aria-label": `Remove the file for ${label}` }}
            leftSection={<IconUpload size={14} aria-hidden />}
            placeholder={prompt}
            value={given instanceof File ? given : null}
            onChange={set}
          />
        ) : (
          <TextInput
            aria-label={label}
            error={own[0]}
            disabled={!may("editor")}
            placeholder={
              question.default ? spelt(question.default) : "A path, from the flow's folder"
            }
            value={`${answers[name] ?? ""}`}
            onChange={(event) => set(event.currentTarget.value || undefined)}
          />
        )}
      </div>
    );
  });
}

interface EngineProps {
  own: Engine;
  value: Engine | null;
  onChange: (engine: Engine | null) => void;
}

/** Shown only where there is a choice. */
export function EngineSelect({ own, value, onChange }: EngineProps) {
  const usable = useEngines().filter(({ name, problem }) => !problem || name === value);
  if (!value && !usable.some(({ name }) => name !== own)) return null;
  return (
    <NativeSelect
      label="Engine"
      value={value ?? ""}
      onChange={(event) => onChange((event.currentTarget.value as Engine) || null)}
      data={[
        { value: "", label: `The flow's own (${ENGINE_NAMES[own]})` },
        ...usable.map(({ name }) => ({ value: name, label: ENGINE_NAMES[name] })),
      ]}
    />
  );
}
