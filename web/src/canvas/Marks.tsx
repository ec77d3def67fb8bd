/** Notes, and the frames of groups. Double-click one to type in it. */
import { type NodeProps, NodeResizeControl } from "@xyflow/react";
import { type FocusEvent, type KeyboardEvent, memo } from "react";
import { useShell } from "../shell/ui";
import { type Edit, edit, useDesigner } from "../store";
import { may } from "../team/session";
import { nameOf } from "./elements";

type Field = HTMLInputElement | HTMLTextAreaElement;

function startTyping(field: Field | null) {
  field?.focus({ preventScroll: true });
  field?.select();
}

function typing(text: string, change: (typed: string) => Edit) {
  return {
    ref: startTyping,
    className: "nodrag nowheel nopan",
    defaultValue: text,
    async onBlur({ currentTarget: { value } }: FocusEvent<Field>) {
      const { typingIn } = useShell.getState();
      if (value !== text) await edit(change(value));
      if (useShell.getState().typingIn === typingIn) useShell.setState({ typingIn: null });
    },
    onKeyDown({ key, currentTarget }: KeyboardEvent<Field>) {
      const isDone = key === "Escape" || (key === "Enter" && currentTarget.tagName === "INPUT");
      if (isDone) currentTarget.closest<HTMLElement>(".react-flow__node")?.focus();
    },
  };
}

export const NoteNode = memo(function NoteNode({ id, selected }: NodeProps) {
  const note = nameOf(id);
  const text = useDesigner((state) => state.notes[note]?.text ?? "");
  const isTyping = useShell((shell) => shell.typingIn === id);
  return (
    <div className="note">
      {isTyping ? (
        <textarea
          aria-label="Note"
          {...typing(text, (typed) => ({ op: "set_note", note, text: typed }))}
        />
      ) : (
        <p>{text || <i>Double-click to write</i>}</p>
      )}
      {selected && may("editor") && (
        <NodeResizeControl minWidth={120} minHeight={48} className="note-corner" />
      )}
    </div>
  );
});

export const FrameNode = memo(function FrameNode({ id }: NodeProps) {
  const group = nameOf(id);
  const label = useDesigner((state) => state.groups[group]?.label ?? "");
  const isTyping = useShell((shell) => shell.typingIn === id);
  return (
    <div className="frame">
      {isTyping ? (
        <input
          aria-label="Name of the group"
          {...typing(label, (typed) => ({ op: "label_group", group, label: typed }))}
        />
      ) : (
        <b>{label}</b>
      )}
    </div>
  );
});
