import { lazy, Suspense } from "react";
import { Problems } from "./parts";
import { type Column, NO_PROBLEMS, type Problem } from "./values";

// The editor is the page's largest library, and most nodes need none.
const CodeBox = lazy(() => import("./editor/CodeBox"));

export interface EditorProps {
  label: string;
  value: string;
  /** Without this, the text is only to be read, and all of it is in sight. */
  onChange?: (text: string) => void;
  /** Shift+Enter or Ctrl+Enter was pressed. */
  onSubmit?: () => void;
  columns?: readonly Column[];
  problems?: Problem[];
  placeholder?: string;
  autoFocus?: boolean;
  /** A whole query or program, in place of one expression. */
  language?: "sql" | "python";
  /** The tables that a query can read. */
  tables?: Record<string, Column[]>;
}

/** Completes columns, functions and variables, and underlines what a problem is about. */
export function ExpressionEditor(props: EditorProps) {
  const problems = props.value.trim() ? (props.problems ?? NO_PROBLEMS) : NO_PROBLEMS;
  return (
    <div className="form-field">
      <Suspense fallback={<div className="form-editor" data-language={props.language} />}>
        <CodeBox {...props} problems={problems} />
      </Suspense>
      <Problems problems={problems} />
    </div>
  );
}
