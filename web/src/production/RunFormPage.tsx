import { Button } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import type { Engine } from "../run/engines";
import { linkToPage, usePageParams } from "../team/pages";
import { moment } from "./data";
import { Pending, Remarks, useAction } from "./parts";
import {
  type Answers,
  EngineSelect,
  otherProblems,
  Questions,
  requireFinished,
  useRunForm,
} from "./Questions";
import { RunDetails } from "./RunDetails";

async function upload(file: File) {
  const params = { query: { name: file.name } };
  const sent = api.PUT("/api/v1/uploads", {
    params,
    body: file as never,
    bodySerializer: (body) => body,
    headers: { "Content-Type": "application/octet-stream" },
  });
  return (await answer(sent)).id;
}

/** Runs a published flow, for someone who never needs to see its canvas. */
export default function RunFormPage() {
  const flow = usePageParams().get("flow") ?? "";
  const { data, error } = useRunForm(flow);
  useDocumentTitle(data ? `Run ${data.version.name} · Prepline` : "Prepline");
  return (
    <main className="production run-form">
      {data ? <RunForm flow={flow} form={data} /> : <Pending error={error} />}
    </main>
  );
}

function RunForm({ flow, form }: { flow: string; form: Schemas["RunForm"] }) {
  const [answers, setAnswers] = useState<Answers>({});
  const [engine, setEngine] = useState<Engine | null>(null);
  const [started, setStarted] = useState<number>();
  const { isBusy, problems, attempt } = useAction();

  async function start(event: React.FormEvent<HTMLFormElement>) {
    requireFinished(event.currentTarget);
    const variables: Answers = {};
    const uploads: Record<string, string> = {};
    for (const [name, value] of Object.entries(answers)) {
      if (value instanceof File) uploads[name] = await upload(value);
      else variables[name] = value;
    }
    const body = { flow, variables, uploads, engine, origin: "form" as const };
    setStarted((await answer(api.POST("/api/v1/runs", { body }))).id);
  }

  const { version, variables, outputs } = form;
  return (
    <>
      <div className="production-heading">
        <div>
          <h1>{version.name}</h1>
          {form.description && <p>{form.description}</p>}
          <p className="quiet">
            Version {version.number}, published by {version.published_by} on{" "}
            {moment(version.published_at)} · <a {...linkToPage("published", { flow })}>History</a>
          </p>
        </div>
      </div>
      <form
        className="production-card stacked"
        aria-label="Run form"
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          void attempt(() => start(event));
        }}
      >
        <Questions
          questions={variables}
          answers={answers}
          onChange={setAnswers}
          problems={problems}
          takesUploads
        />
        <EngineSelect own={form.engine} value={engine} onChange={setEngine} />
        <Remarks remarks={otherProblems(problems, variables)} />
        <footer>
          <p className="quiet">{outputs.join(" · ") || "This flow writes nothing."}</p>
          <Button
            type="submit"
            size="sm"
            loading={isBusy}
            leftSection={<IconPlayerPlayFilled size={14} aria-hidden />}
          >
            Run
          </Button>
        </footer>
      </form>
      {started && (
        <div className="production-card" key={started} ref={bringIntoView}>
          <RunDetails id={started} isBrief />
        </div>
      )}
    </>
  );
}

function bringIntoView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "center" });
}
