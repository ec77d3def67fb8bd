import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  completionStatus,
  startCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { PostgreSQL, SQLDialect } from "@codemirror/lang-sql";
import {
  bracketMatching,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Extension, Transaction } from "@codemirror/state";
import {
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
  tooltips,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { ActionIcon, Tooltip } from "@mantine/core";
import { IconMathFunction } from "@tabler/icons-react";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { EditorProps } from "../ExpressionEditor";
import { useVariableEntries, useVocabulary } from "../host";
import { complete, openCall, type Words } from "./completion";
import "./editor.css";

const FROM_OUTSIDE = Annotation.define<boolean>();
const READ_ONLY = [EditorState.readOnly.of(true), EditorView.lineWrapping];
// Few keywords, so that a column named "date" or "value" is not coloured as one.
const DIALECT = SQLDialect.define({
  operatorChars: PostgreSQL.spec.operatorChars,
  specialVar: "$",
  types: "",
  keywords:
    "all and as asc between by case cast cross desc distinct else end except exists from full group " +
    "having ilike in inner intersect interval is join left like limit not on or order outer over " +
    "partition qualify right select then union using when where with",
});

function forLanguage(language: EditorProps["language"], words: () => Words): Extension {
  const block = language ? [lineNumbers(), indentOnInput()] : [];
  if (language === "python") {
    return [
      block,
      python(),
      indentUnit.of("    "),
      autocompletion({ icons: false }),
      keymap.of([indentWithTab]),
    ];
  }
  const completion = autocompletion({
    icons: false,
    override: [(context) => complete(context, words())],
  });
  return [block, DIALECT.language, completion, EditorView.lineWrapping];
}

export default function CodeBox(props: EditorProps) {
  const { label, value, problems = [], language } = props;
  const vocabulary = useVocabulary();
  const variables = useVariableEntries();
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [call, setCall] = useState<string>();
  const words = {
    columns: props.columns ?? [],
    tables: Object.keys(props.tables ?? {}),
    variables,
    vocabulary,
  };
  const latest = useRef({ props, words });
  latest.current = { props, words };

  useLayoutEffect(() => {
    const isLocked = parent.current?.closest("fieldset:disabled");
    const submit = () => {
      latest.current.props.onSubmit?.();
      return Boolean(latest.current.props.onSubmit);
    };
    const editor: EditorView = new EditorView({
      parent: parent.current ?? undefined,
      doc: latest.current.props.value,
      extensions: [
        isLocked || !latest.current.props.onChange ? READ_ONLY : [],
        highlightSpecialChars(), // an invisible character can make code read as something else
        history(),
        closeBrackets(),
        bracketMatching(),
        syntaxHighlighting(classHighlighter),
        placeholder(latest.current.props.placeholder ?? ""),
        tooltips({ parent: document.body }),
        keymap.of([
          { key: "Tab", run: acceptCompletion },
          { key: "Shift-Enter", run: submit },
          { key: "Mod-Enter", run: submit },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        forLanguage(language, () => latest.current.words),
        EditorView.contentAttributes.of(({ state }) => ({
          // Escape closes the list, and not also the dialog around the editor.
          "data-mantine-stop-propagation": String(completionStatus(state) !== null),
          "aria-label": latest.current.props.label,
          tabindex: "0",
        })),
        EditorView.updateListener.of((update) => {
          const { state } = update;
          if (
            update.docChanged &&
            !update.transactions.some((step) => step.annotation(FROM_OUTSIDE))
          ) {
            latest.current.props.onChange?.(state.doc.toString());
          }
          if (update.view.hasFocus) setCall(openCall(state.sliceDoc(0, state.selection.main.head)));
          // Later, so that the form does not move under the click that took the focus away.
          else if (update.focusChanged)
            setTimeout(() => editor.hasFocus || setCall(undefined), 300);
        }),
      ],
    });
    view.current = editor;
    if (latest.current.props.autoFocus) editor.focus();
    return () => editor.destroy();
  }, [language]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === value) return;
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: value },
      annotations: [FROM_OUTSIDE.of(true), Transaction.addToHistory.of(false)],
    });
  }, [value]);

  const marks = JSON.stringify(
    problems.flatMap(({ span, message }) => (span ? [[...span, message]] : [])),
  );
  useEffect(() => {
    const editor = view.current;
    if (!editor) return;
    // Python counts characters, and the editor UTF-16 units.
    const characters = [...editor.state.doc.toString()];
    const at = (offset: number) => characters.slice(0, offset).join("").length;
    const found = (JSON.parse(marks) as [number, number, string][]).map(([from, to, message]) => ({
      from: at(from),
      to: at(to),
      message,
      severity: "error" as const,
    }));
    editor.dispatch(setDiagnostics(editor.state, found));
  }, [marks]);

  const help =
    language === "python" ? undefined : vocabulary?.functions.find(({ name }) => name === call);
  return (
    <div
      className="form-editor"
      data-language={language}
      data-read-only={!props.onChange || undefined}
      data-error={problems.length > 0 || undefined}
    >
      <div ref={parent} />
      {language !== "python" && (
        <Tooltip label="Insert a column, variable or function (Ctrl+Space)" openDelay={300}>
          <ActionIcon
            variant="subtle"
            color="gray"
            size="sm"
            tabIndex={-1}
            aria-label={`Insert into ${label.toLowerCase()}`}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => {
              view.current?.focus();
              if (view.current) startCompletion(view.current);
            }}
          >
            <IconMathFunction size={14} />
          </ActionIcon>
        </Tooltip>
      )}
      {help && (
        <div className="form-signature">
          <code>{help.signature}</code> {help.description}
        </div>
      )}
    </div>
  );
}
