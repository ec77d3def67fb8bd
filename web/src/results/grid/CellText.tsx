import type { ReactNode } from "react";
import classes from "./grid.module.css";
import type { Value } from "./model";

// Spaces at either end and line breaks would be invisible, yet they decide what matches.
const UNSEEN = /(^ +| +$|\r\n|[\n\r\t])/;

/** A value as text, never as markup. What matches `needle` is marked. */
export function CellText({ value, needle = "" }: { value: Value; needle?: string }): ReactNode {
  if (value === undefined) return <span className={classes.loading} />;
  if (value === null) return <span className={classes.null}>null</span>;
  if (!UNSEEN.test(value)) return marked(value, needle);
  return value.split(UNSEEN).map((part, place) => (
    <span key={place} className={place % 2 ? classes.unseen : undefined}>
      {place % 2 ? signFor(part) : marked(part, needle)}
    </span>
  ));
}

function signFor(unseen: string): string {
  if (unseen.startsWith(" ")) return "·".repeat(unseen.length);
  return unseen === "\t" ? "→" : "↵";
}

function marked(text: string, needle: string): ReactNode {
  const start = needle ? text.toLowerCase().indexOf(needle.toLowerCase()) : -1;
  if (start < 0) return text;
  const end = start + needle.length;
  return (
    <>
      {text.slice(0, start)}
      <mark>{text.slice(start, end)}</mark>
      {text.slice(end)}
    </>
  );
}
