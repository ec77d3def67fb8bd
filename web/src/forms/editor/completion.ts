import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  snippetCompletion,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorView } from "@codemirror/view";
import type { FunctionHelp, VariableEntry, Vocabulary } from "../model";
import type { Column } from "../values";

export interface Words {
  columns: readonly Column[];
  tables: string[];
  variables: VariableEntry[];
  vocabulary?: Vocabulary;
}

const section = (name: string, rank: number) => ({ name, rank });
const TYPED = section("Word", 0);
const COLUMNS = section("Columns", 1);
const TABLES = section("Inputs", 2);
const VARIABLES = section("Variables", 3);
const FUNCTIONS = section("Functions", 4);
const KEYWORDS = section("Words", 5);

function nameCompletion(
  name: string,
  reserved: Set<string>,
  rest: Partial<Completion>,
): Completion {
  const isPlain = /^[A-Za-z_]\w*$/.test(name) && !reserved.has(name.toLowerCase());
  const insert = isPlain ? name : `"${name.replaceAll('"', '""')}"`;
  const apply = (view: EditorView, _: Completion, start: number, end: number) => {
    const isQuoted = view.state.sliceDoc(start - 1, start) === '"';
    const from = isQuoted ? start - 1 : start;
    const to = isQuoted && view.state.sliceDoc(end, end + 1) === '"' ? end + 1 : end;
    view.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      userEvent: "input.complete",
    });
  };
  return { label: name, apply, ...rest };
}

function functionCompletion(help: FunctionHelp): Completion {
  const info = () => {
    const box = document.createElement("div");
    const line = (tag: string, text: string) => {
      box.appendChild(document.createElement(tag)).textContent = text;
    };
    line("code", help.signature);
    line("p", help.description);
    line("samp", help.example);
    return box;
  };
  const rest = { label: help.name, detail: help.category, section: FUNCTIONS, info };
  if (!help.signature.includes("(")) return rest;
  return snippetCompletion(
    help.signature.endsWith("()") ? `${help.name}()` : `${help.name}(\${})`,
    rest,
  );
}

export function complete(context: CompletionContext, words: Words): CompletionResult | null {
  const around = syntaxTree(context.state).resolveInner(context.pos, -1);
  if (/String|Comment/.test(around.name)) return null;
  const reserved = new Set(words.vocabulary?.reserved);
  const names = [
    ...words.columns.map(({ name, kind }) =>
      nameCompletion(name, reserved, { detail: kind, section: COLUMNS }),
    ),
    ...words.tables.map((name) => nameCompletion(name, reserved, { section: TABLES })),
  ];
  if (around.name === "QuotedIdentifier") {
    const typed = context.state.sliceDoc(around.from + 1, context.pos);
    return typed.includes('"')
      ? null
      : { from: around.from + 1, options: names, validFor: /^[^"]*$/ };
  }
  const word = context.matchBefore(/[$\p{L}_][\p{L}\p{N}_]*/u);
  if (!word && !context.explicit) return null;
  const keywords = words.vocabulary?.keywords ?? [];
  // Once END is typed in full, Enter must not make it ends_with().
  const keywordOf = (text = "") => keywords.find((one) => one === text.toUpperCase());
  const typed = keywordOf(word?.text);
  const options = [
    ...names,
    ...words.variables.map(({ name, type }) => ({
      label: `$${name}`,
      detail: type,
      section: VARIABLES,
    })),
    ...(words.vocabulary?.functions ?? []).map(functionCompletion),
    ...keywords.map((label) => ({ label, section: label === typed ? TYPED : KEYWORDS })),
  ];
  const validFor = (text: string) =>
    /^[$\p{L}_][\p{L}\p{N}_]*$/u.test(text) && keywordOf(text) === typed;
  // Asked again at once, so that the list never offers what suited the text before.
  const update = (_: unknown, __: number, ___: number, now: CompletionContext) =>
    now.matchBefore(/[\p{L}\p{N}_]/u) && complete(now, words);
  return { from: word?.from ?? context.pos, options, validFor, update };
}

/** The name of the function whose brackets are open at the end of the text. */
export function openCall(text: string): string | undefined {
  const open: string[] = [];
  for (const [token, name] of text.matchAll(/'[^']*'?|"[^"]*"?|(\w*)\s*\(|\)/g)) {
    if (token === ")") open.pop();
    else if (name !== undefined) open.push(name.toLowerCase());
  }
  return open.findLast(Boolean);
}
