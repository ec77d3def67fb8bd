/** All that a user can ask for by name. Menus, shortcuts and the command palette share these. */
import {
  type Icon,
  IconAdjustmentsHorizontal,
  IconArrowBackUp,
  IconArrowForwardUp,
  IconBinaryTree2,
  IconBoxMultiple,
  IconChecklist,
  IconCircleOff,
  IconClipboard,
  IconCopy,
  IconCopyPlus,
  IconCurrentLocation,
  IconCut,
  IconDeviceFloppy,
  IconEraser,
  IconEye,
  IconFiles,
  IconFileTypeSql,
  IconFileUpload,
  IconGitCompare,
  IconHome,
  IconKeyboard,
  IconLayoutBottombar,
  IconMaximize,
  IconNote,
  IconPencil,
  IconPlayerPlay,
  IconPlayerStop,
  IconPlayerTrackNext,
  IconPlus,
  IconRefresh,
  IconRouteAltLeft,
  IconSearch,
  IconSelectAll,
  IconSitemap,
  IconTrash,
  IconVariable,
  IconZoomIn,
  IconZoomOut,
} from "@tabler/icons-react";
import * as canvas from "../canvas/actions";
import { fitAll, goTo, zoomBy } from "../canvas/viewport";
import { showLineage } from "../lineage/subject";
import { productionCommands } from "../production/opened";
import { startComparing } from "../results/compare/state";
import { startTracing } from "../results/trace/state";
import { clearOutputs, interrupt, isRunning, useRuns } from "../run/runs";
import { checkStatus, edit, mayLeave, redo, select, undo, useDesigner } from "../store";
import { may, type Role, useSession } from "../team/session";
import { navigate } from "./navigation";
import { openDialog, useShell } from "./ui";

export interface Command {
  label: string;
  icon: Icon;
  run: () => unknown;
  when?: () => unknown;
  /** The least role that may use it. By default, editor. */
  needs?: Role;
  /** Such as "mod+shift+z". `mod` is Ctrl, or Command on a Mac. */
  keys?: string;
  /** Where its keys work: on the canvas (the default), outside text fields, or anywhere. */
  scope?: "page" | "anywhere";
}

export const isMac = /Mac|iPhone|iPad/.test(navigator.platform);
export const isOffered = (command: Command) => may(command.needs ?? "editor");
export const isEnabled = (command: Command) =>
  isOffered(command) && (!command.when || Boolean(command.when()));

export function shownKeys(keys: string) {
  const names: Record<string, string> = isMac
    ? { mod: "⌘", shift: "⇧", enter: "↵", delete: "⌫", "=": "+" }
    : { mod: "Ctrl", shift: "Shift", enter: "Enter", delete: "Del", "=": "+" };
  const parts = keys.split("+").map((key) => names[key] ?? key.toUpperCase());
  return parts.join(isMac ? "" : "+");
}

export async function setScan(scan: "auto" | "all" | number) {
  if (scan !== "all" || (await mayLeave())) await edit({ op: "set_scan", scan });
}

const now = useDesigner.getState;
const selected = () => now().selected ?? "";
const hasNodes = () => Object.keys(now().cards).length > 0;
const canRun = () => hasNodes() && !isRunning();
const lastRunNode = () => now().cards[useRuns.getState().run?.node ?? ""]?.name;

export const commands = {
  add: {
    label: "Add an operator…",
    icon: IconPlus,
    keys: "a",
    run: () => openDialog({ kind: "operators", placement: canvas.usualPlacement() }),
  },
  addFile: { label: "Add a file…", icon: IconFileUpload, run: canvas.chooseFiles },
  addNote: { label: "Add a note", icon: IconNote, keys: "n", run: () => canvas.addNote() },
  group: {
    label: "Group",
    icon: IconBoxMultiple,
    keys: "mod+g",
    when: selected,
    run: canvas.groupSelection,
  },
  rename: {
    label: "Rename…",
    icon: IconPencil,
    keys: "f2",
    when: selected,
    run: () => openDialog({ kind: "rename", node: selected() }),
  },
  disable: {
    label: "Disable or enable",
    icon: IconCircleOff,
    keys: "d",
    when: () => now().selection.some(canvas.canBeDisabled),
    run: canvas.toggleDisabled,
  },
  copy: {
    label: "Copy",
    needs: "viewer",
    icon: IconCopy,
    keys: "mod+c",
    when: selected,
    run: canvas.copy,
  },
  cut: { label: "Cut", icon: IconCut, keys: "mod+x", when: selected, run: canvas.cut },
  paste: { label: "Paste", icon: IconClipboard, keys: "mod+v", run: () => canvas.pasteClipboard() },
  duplicate: {
    label: "Duplicate",
    icon: IconCopyPlus,
    keys: "mod+d",
    when: selected,
    run: canvas.duplicate,
  },
  remove: {
    label: "Delete",
    icon: IconTrash,
    keys: "delete",
    when: () => selected() || useShell.getState().marks.length,
    run: canvas.deleteSelection,
  },
  selectAll: {
    label: "Select all",
    needs: "viewer",
    icon: IconSelectAll,
    keys: "mod+a",
    when: hasNodes,
    run: () => select(...Object.keys(now().cards)),
  },
  undo: {
    label: "Undo",
    icon: IconArrowBackUp,
    keys: "mod+z",
    scope: "page",
    when: () => now().canUndo || now().isSending,
    run: undo,
  },
  redo: {
    label: "Redo",
    icon: IconArrowForwardUp,
    keys: "mod+shift+z",
    scope: "page",
    when: () => now().canRedo || now().isSending,
    run: redo,
  },
  arrange: {
    label: "Tidy the layout",
    icon: IconSitemap,
    keys: "l",
    when: hasNodes,
    run: () => edit({ op: "arrange" }).then(fitAll),
  },
  fit: { label: "Fit to the screen", needs: "viewer", icon: IconMaximize, keys: "f", run: fitAll },
  zoomIn: {
    label: "Zoom in",
    needs: "viewer",
    icon: IconZoomIn,
    keys: "=",
    run: () => zoomBy(1.25),
  },
  zoomOut: {
    label: "Zoom out",
    needs: "viewer",
    icon: IconZoomOut,
    keys: "-",
    run: () => zoomBy(0.8),
  },
  runAll: {
    label: "Run all",
    needs: "runner",
    icon: IconPlayerPlay,
    keys: "mod+enter",
    scope: "page",
    when: canRun,
    run: () => openDialog({ kind: "run" }),
  },
  runUpTo: {
    label: "Run up to this operator",
    needs: "runner",
    icon: IconPlayerTrackNext,
    keys: "mod+shift+enter",
    scope: "page",
    when: () => selected() && canRun(),
    run: () => openDialog({ kind: "run", until: selected() }),
  },
  interrupt: {
    label: "Interrupt",
    needs: "runner",
    icon: IconPlayerStop,
    when: isRunning,
    run: interrupt,
  },
  goToLastRun: {
    label: "Go to last run operator",
    needs: "viewer",
    icon: IconCurrentLocation,
    when: lastRunNode,
    run: () => goTo(lastRunNode() ?? ""),
  },
  clear: { label: "Clear all operator outputs", icon: IconEraser, when: canRun, run: clearOutputs },
  runAfresh: {
    label: "Clear state and run all",
    icon: IconRefresh,
    when: canRun,
    run: () => openDialog({ kind: "run", afresh: true }),
  },
  ...productionCommands,
  tests: {
    label: "Tests…",
    needs: "runner",
    icon: IconChecklist,
    run: () => openDialog({ kind: "tests" }),
  },
  exportSql: {
    label: "Export as SQL…",
    needs: "runner",
    icon: IconFileTypeSql,
    when: () => hasNodes() && useSession.getState().downloads,
    run: () => openDialog({ kind: "export" }),
  },
  compare: {
    label: "Compare",
    needs: "runner",
    icon: IconGitCompare,
    when: selected,
    run: startComparing,
  },
  trace: {
    label: "Trace the selected row",
    needs: "runner",
    icon: IconRouteAltLeft,
    when: selected,
    run: () => startTracing(),
  },
  lineage: {
    label: "Column lineage",
    needs: "viewer",
    icon: IconBinaryTree2,
    when: selected,
    run: () => showLineage(selected()),
  },
  variables: {
    label: "Show or hide variables",
    needs: "viewer",
    icon: IconVariable,
    keys: "v",
    run: () =>
      useDesigner.setState({ side: now().side === "variables" ? "settings" : "variables" }),
  },
  results: {
    label: "Show or hide results",
    needs: "viewer",
    icon: IconLayoutBottombar,
    keys: "r",
    run: () => useDesigner.setState({ areResultsOpen: !now().areResultsOpen }),
  },
  samples: {
    label: "Source samples…",
    icon: IconAdjustmentsHorizontal,
    run: () => openDialog({ kind: "samples" }),
  },
  scanAuto: { label: "Preview: Auto", icon: IconEye, run: () => setScan("auto") },
  scanAll: { label: "Preview: All rows", icon: IconEye, run: () => setScan("all") },
  save: {
    label: "Save now",
    icon: IconDeviceFloppy,
    keys: "mod+s",
    scope: "anywhere",
    run: () => checkStatus({ save: true }),
  },
  search: {
    label: "Search commands",
    needs: "viewer",
    icon: IconSearch,
    keys: "mod+k",
    scope: "anywhere",
    run: () => openDialog({ kind: "commands" }),
  },
  shortcuts: {
    label: "Keyboard shortcuts",
    needs: "viewer",
    icon: IconKeyboard,
    keys: "?",
    run: () => openDialog({ kind: "shortcuts" }),
  },
  copyFlow: {
    label: "Copy this flow…",
    icon: IconFiles,
    run: () => openDialog({ kind: "copy flow" }),
  },
  removeFlow: {
    label: "Remove this flow…",
    icon: IconTrash,
    run: () => openDialog({ kind: "remove flow" }),
  },
  home: { label: "All flows", needs: "viewer", icon: IconHome, run: () => navigate("") },
} satisfies Record<string, Command>;

export const allCommands: Command[] = Object.values(commands);
