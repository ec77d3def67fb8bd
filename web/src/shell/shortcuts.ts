import { useEffect } from "react";
import { paste } from "../canvas/actions";
import { allCommands, commands, isEnabled, isMac } from "./commands";

const SAME_AS: Record<string, string> = { backspace: "delete", "mod+y": "mod+shift+z", "+": "=" };

function keysOf(event: KeyboardEvent) {
  const key = (event.key ?? "").toLowerCase();
  const mod = isMac ? event.metaKey : event.ctrlKey;
  // Without `mod`, Shift is part of typing a sign such as "?".
  const parts = [mod && "mod", event.altKey && "alt", mod && event.shiftKey && "shift", key];
  const keys = parts.filter(Boolean).join("+");
  return SAME_AS[keys] ?? keys;
}

function placeOf(target: EventTarget | null) {
  if (!(target instanceof Element)) return "canvas";
  if (document.querySelector("[aria-modal=true]")) return "dialog";
  if (target.closest("input, textarea, select, [contenteditable=true], [role=menu]"))
    return "field";
  return target === document.body || target.closest(".canvas, .palette") ? "canvas" : "page";
}

function onKey(event: KeyboardEvent) {
  const keys = keysOf(event);
  const command = allCommands.find((candidate) => candidate.keys === keys);
  // Pasting has an event of its own, which needs no permission.
  if (!command || command === commands.paste || event.defaultPrevented) return;
  if (command === commands.copy && getSelection()?.toString()) return;
  const place = placeOf(event.target);
  const applies = place === "canvas" || place === command.scope || command.scope === "anywhere";
  if (!applies || (place === "dialog" && command === commands.search)) return;
  event.preventDefault();
  if (isEnabled(command)) command.run();
}

function onPaste(event: ClipboardEvent) {
  const text = event.clipboardData?.getData("text/plain");
  const applies = isEnabled(commands.paste) && placeOf(document.activeElement) === "canvas";
  if (text && applies) void paste(text);
}

export function useShortcuts() {
  useEffect(() => {
    const listening = new AbortController();
    addEventListener("keydown", onKey, listening);
    addEventListener("paste", onPaste, listening);
    // A file that misses the canvas would otherwise replace the page.
    for (const name of ["dragover", "drop"] as const) {
      addEventListener(
        name,
        (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
        listening,
      );
    }
    return () => listening.abort();
  }, []);
}
