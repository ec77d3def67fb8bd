import { Button } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { useAnswers } from "../results/answers";
import { shownKeys } from "../shell/commands";
import { trustTyped, useUntrusted } from "../shell/trust";
import { openDialog } from "../shell/ui";
import { ExpressionEditor } from "./ExpressionEditor";
import { GroupForm, type NodeFormProps } from "./GroupForm";
import { leavingOut } from "./groups";
import { Labelled } from "./parts";
import { asText, changed, NO_PROBLEMS, shareOut } from "./values";

export function PythonForm({ node, group, values, onChange, problems }: NodeFormProps) {
  const field = group.fields.find(({ key }) => key === "code");
  const saved = asText(values.code);
  const draft = useDraft(saved, (code) => onChange(changed(values, { code: code || undefined })));
  const isUntrusted = useUntrusted(({ waiting }) => waiting.some(({ code }) => code === saved));
  const { error, printed } = useOutcome(node);
  const shared = shareOut(problems, ["code"]);
  const run = (
    <Button
      size="compact-xs"
      variant={draft.isEdited ? "filled" : "default"}
      title={shownKeys("shift+enter")}
      leftSection={<IconPlayerPlayFilled size={11} aria-hidden />}
      disabled={!draft.isEdited}
      onMouseDown={(event) => event.preventDefault()}
      onClick={draft.run}
    >
      Run code
    </Button>
  );
  return (
    <>
      {isUntrusted && (
        <div className="form-note" data-warning>
          This code was not typed here, so it has not been run.{" "}
          <button type="button" className="form-link" onClick={() => openDialog({ kind: "trust" })}>
            Review it
          </button>
        </div>
      )}
      <Labelled label="Code" help={field?.help} aside={run}>
        <div {...draft.watching}>
          <ExpressionEditor
            label="Code"
            language="python"
            placeholder={field?.placeholder ?? undefined}
            value={draft.text}
            problems={draft.isEdited || isUntrusted ? NO_PROBLEMS : (error ?? shared.of("code"))}
            onChange={draft.set}
            onSubmit={draft.run}
          />
        </div>
        {printed && !isUntrusted && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
          <pre className="form-printed" role="log" aria-label="Printed" tabIndex={0}>
            {printed}
          </pre>
        )}
      </Labelled>
      <GroupForm
        group={leavingOut(group, ["code"])}
        values={values}
        problems={shared.rest}
        onChange={onChange}
      />
    </>
  );
}

/**
 * Half-typed code can do harm, as `rmtree("/")` does on the way to a longer path. So it applies
 * only when that is asked for, or on moving to another part of the page.
 */
function useDraft(saved: string, apply: (code: string) => void) {
  const [draft, setDraft] = useState<{ before: string; text: string }>();
  const holdsPaste = useRef(false);
  const finish = (isAsked: boolean) => {
    if (draft && draft.text !== saved) {
      if (isAsked || !holdsPaste.current) void trustTyped(draft.before, draft.text);
      apply(draft.text);
    }
    holdsPaste.current = false;
    leave.current = () => undefined;
    setDraft(undefined);
  };
  const leave = useRef(() => {});
  leave.current = () => finish(false);
  useEffect(() => () => leave.current(), []);
  const isEdited = draft !== undefined && draft.text !== saved;
  useWindowEvent("beforeunload", (event) => isEdited && event.preventDefault());
  // Before the browser's Back button closes the flow.
  useWindowEvent("popstate", () => leave.current(), { capture: true });
  const notePaste = () => {
    holdsPaste.current = true;
  };
  return {
    text: draft?.text ?? saved,
    isEdited,
    set: (text: string) => setDraft({ before: draft?.before ?? saved, text }),
    run: () => finish(true),
    watching: {
      onBlur: () => document.hasFocus() && leave.current(),
      onPasteCapture: notePaste,
      onDropCapture: notePaste,
    },
  };
}

/** Only a preview runs the code, so only the results know how that went. */
function useOutcome(node: string) {
  const failure = useAnswers(({ output }) => output.failure);
  const notices = useAnswers(({ output }) => output.shown?.answer.notices);
  const error = failure?.problems.find((one) => one.node === node && one.setting === "code");
  if (error) {
    const [message = "", ...rest] = error.message.split("\n");
    return { error: [{ ...error, message }], printed: rest.join("\n") };
  }
  const own = failure ? [] : (notices ?? []).filter((notice) => notice.node === node);
  return { printed: own.map(({ message }) => message).join("\n") };
}
