import { Modal } from "@mantine/core";
import { lazy, Suspense, useEffect } from "react";
import { addOperator, usualPlacement } from "../canvas/actions";
import { goTo } from "../canvas/viewport";
import { SamplesPanel } from "../forms/SamplesPanel";
import { RunDialog } from "../run/RunDialog";
import { edit, useDesigner } from "../store";
import { allCommands, commands, isEnabled, isOffered, shownKeys } from "./commands";
import { CopyFlowDialog, RemoveFlowDialog } from "./filing";
import { NameDialog } from "./NameDialog";
import { OperatorIcon } from "./OperatorIcon";
import { type Choice, Picker } from "./Picker";
import { TrustDialog } from "./TrustPrompt";
import { closeDialog, type Placement, useShell } from "./ui";

const ExportDialog = lazy(async () => ({
  default: (await import("../export/ExportDialog")).ExportDialog,
}));
const TestsDialog = lazy(async () => ({
  default: (await import("../tests/TestsDialog")).TestsDialog,
}));
const ProductionDialog = lazy(() => import("../production/ProductionDialog"));
const PublishDialog = lazy(() => import("../production/PublishDialog"));

export function Dialogs() {
  useEffect(returnFocusAfterDialogs, []);
  return (
    <Suspense>
      <OpenDialog />
    </Suspense>
  );
}

function OpenDialog() {
  const dialog = useShell((shell) => shell.dialog);
  switch (dialog?.kind) {
    case "commands":
      return (
        <Picker
          key="commands"
          label="Search commands, operators and nodes"
          choices={everything()}
        />
      );
    case "operators":
      return (
        <Picker
          key="operators"
          label="Add an operator"
          choices={operatorChoices(dialog.placement)}
        />
      );
    case "run":
      return <RunDialog until={dialog.until} afresh={dialog.afresh} />;
    case "rename":
      return (
        <NameDialog
          title="Rename the node"
          action="Rename"
          start={dialog.node}
          onClose={closeDialog}
          onName={(name, onError) =>
            edit({ op: "rename_node", node: dialog.node, name }, { onError })
          }
        />
      );
    case "copy flow":
      return <CopyFlowDialog />;
    case "remove flow":
      return <RemoveFlowDialog />;
    case "samples":
      return (
        <Modal opened onClose={closeDialog} title="Source samples" size={760}>
          <SamplesPanel />
        </Modal>
      );
    case "shortcuts":
      return <Shortcuts />;
    case "trust":
      return <TrustDialog />;
    case "tests":
      return <TestsDialog test={dialog.test} />;
    case "export":
      return <ExportDialog />;
    case "publish":
      return <PublishDialog />;
    case "production":
      return <ProductionDialog tab={dialog.tab} run={dialog.run} />;
    default:
      return null;
  }
}

function returnFocusAfterDialogs() {
  let before: Element | null = null;
  return useShell.subscribe((now, then) => {
    if (now.dialog && !then.dialog && !document.activeElement?.closest("[aria-modal]")) {
      before = document.activeElement;
    }
    if (then.dialog && !now.dialog) {
      setTimeout(() => {
        if (document.activeElement === document.body && before instanceof HTMLElement) {
          before.focus({ preventScroll: true });
        }
      });
    }
  });
}

function operatorChoices(placement: Placement): Choice[] {
  if (!isOffered(commands.add)) return [];
  const needsInput = placement.onto !== undefined;
  return useDesigner
    .getState()
    .operators.filter((operator) => operator.takes_input || !needsInput)
    .sort((a, b) => (placement.after?.length ? +b.takes_input - +a.takes_input : 0))
    .map(({ type, title, summary }) => ({
      title,
      summary,
      icon: <OperatorIcon type={type} />,
      run: () => addOperator(type, placement),
    }));
}

function everything(): Choice[] {
  const available = allCommands.filter((one) => one !== commands.search && isEnabled(one));
  return [
    ...available.map((command) => ({
      title: command.label,
      icon: <command.icon size={16} stroke={1.7} aria-hidden />,
      aside: command.keys && <kbd>{shownKeys(command.keys)}</kbd>,
      run: () => command.run(),
    })),
    ...operatorChoices(usualPlacement()).map((one) => ({ ...one, title: `Add ${one.title}` })),
    ...Object.values(useDesigner.getState().cards).map((card) => ({
      title: `Go to ${card.name}`,
      summary: card.label ?? card.summary ?? "",
      icon: <OperatorIcon type={card.type} />,
      run: () => goTo(card.name),
    })),
  ];
}

const GESTURES = [
  ["Select the focused node", "Enter"],
  ["Move the selection", "Arrows"],
  ["Select several", "Shift+Click"],
  ["Select an area", "Shift+Drag"],
];

function Shortcuts() {
  const keyed = allCommands
    .filter(isOffered)
    .flatMap(({ label, keys }) => (keys ? [[label, shownKeys(keys)]] : []));
  return (
    <Modal opened onClose={closeDialog} title="Keyboard shortcuts" size={680}>
      <dl className="shortcuts">
        {[...keyed, ...GESTURES].map(([label, keys]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <kbd>{keys}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Modal>
  );
}
