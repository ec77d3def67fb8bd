/** The small pieces that every form is made of. */

import { ActionIcon, Button, TextInput, type TextInputProps, Tooltip } from "@mantine/core";
import {
  IconAlertCircle,
  IconChevronRight,
  IconInfoCircle,
  IconPlus,
  IconX,
} from "@tabler/icons-react";
import { type ReactNode, type RefObject, useEffect, useRef, useState } from "react";
import { may } from "../team/session";
import { capitalised } from "../words";
import type { Problem } from "./values";
import "./forms.css";

/** Closed lists are left out of the page, which keeps a form with many pickers quick. */
export const DROPDOWN = {
  keepMounted: false,
  shadow: "md",
  position: "bottom-start",
  width: "max-content",
  classNames: { dropdown: "form-dropdown" },
} as const;

export function Problems({ problems }: { problems: Problem[] }) {
  return [...new Set(problems.map((problem) => problem.message))].map((message) => (
    <div className="form-problem" role="alert" key={message}>
      <IconAlertCircle size={14} aria-hidden />
      <span>
        {capitalised(message)
          .split("`")
          .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
      </span>
    </div>
  ));
}

interface LabelledProps {
  label: string;
  help?: string | null;
  aside?: ReactNode;
  children: ReactNode;
}

export function Labelled({ label, help, aside, children }: LabelledProps) {
  return (
    <div className="form-field">
      <div className="form-label">
        <span>{label}</span>
        <Help text={help} />
        {aside && <span className="form-aside">{aside}</span>}
      </div>
      {children}
    </div>
  );
}

export function Help({ text }: { text?: string | null }) {
  if (!text) return null;
  const plain = text.replaceAll("`", "");
  return (
    <Tooltip label={plain} multiline maw={280} position="top-start" openDelay={150}>
      <IconInfoCircle size={13} className="form-help" role="img" aria-label={`Help: ${plain}`} />
    </Tooltip>
  );
}

interface FoldProps {
  title: string;
  note?: string;
  /** It holds a problem, which must not stay out of sight. */
  mustOpen?: boolean;
  /** Whether it is open, where that must outlive it. */
  state?: [boolean, (isOpen: boolean) => void];
  children: ReactNode;
}

export function Fold({ title, note, mustOpen = false, state, children }: FoldProps) {
  const own = useState(mustOpen);
  const [wasOpened, setOpen] = state ?? own;
  const isOpen = wasOpened || !may("editor"); // in a locked form, its button is disabled
  useEffect(() => {
    if (mustOpen) setOpen(true);
  }, [mustOpen, setOpen]);
  return (
    <div className="form-fold">
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <IconChevronRight size={14} aria-hidden />
        {title}
        {note && <span className="form-aside">{note}</span>}
      </button>
      {isOpen && <div className="form-stack form-group">{children}</div>}
    </div>
  );
}

export function AddButton({ children, onClick }: { children: ReactNode; onClick: () => void }) {
  return (
    <Button
      variant="subtle"
      size="compact-xs"
      className="form-add"
      leftSection={<IconPlus size={13} />}
      onClick={onClick}
    >
      {children}
    </Button>
  );
}

export function RemoveButton({ what, onClick }: { what: string; onClick: () => void }) {
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      size="sm"
      aria-label={`Remove ${what}`}
      onClick={onClick}
    >
      <IconX size={14} />
    </ActionIcon>
  );
}

interface NameInputProps extends Omit<TextInputProps, "value" | "onChange"> {
  value: string;
  onCommit: (name: string) => void;
}

/**
 * A name that other nodes follow. It applies on Enter or on leaving, because a half-typed name
 * could be that of something else, whose users would then be renamed with it.
 */
export function NameInput({ value, onCommit, ...rest }: NameInputProps) {
  const [typed, setTyped] = useState<string>();
  const commit = () => {
    setTyped(undefined);
    latest.current = () => undefined;
    if (typed !== undefined && typed !== value) onCommit(typed);
  };
  // A row that scrolls out of a long list is taken away without being left first.
  const latest = useRef(commit);
  latest.current = commit;
  useEffect(() => () => latest.current(), []);
  return (
    <TextInput
      size="xs"
      spellCheck={false}
      autoComplete="off"
      {...rest}
      value={typed ?? value}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key === "Enter") commit();
        if (event.key === "Escape" && typed !== undefined) {
          event.stopPropagation();
          setTyped(undefined);
        }
      }}
    />
  );
}

/** Gives a function that focuses the last match of a selector, once it has been drawn. */
export function useFocusLater<Box extends HTMLElement>(): [
  RefObject<Box | null>,
  (selector: string) => void,
] {
  const box = useRef<Box>(null);
  const [wanted, setWanted] = useState<{ selector: string }>();
  useEffect(() => {
    if (!wanted) return;
    const target = [...(box.current?.querySelectorAll<HTMLElement>(wanted.selector) ?? [])].at(-1);
    const inside = target?.querySelector<HTMLElement>(
      "input:not([type=hidden]), [contenteditable]",
    );
    (inside ?? target)?.focus();
  }, [wanted]);
  return [box, (selector) => setWanted({ selector })];
}
