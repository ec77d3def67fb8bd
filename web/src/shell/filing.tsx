/** The dialogs that copy and remove the open flow. */
import { answer, api } from "../api/client";
import { notify } from "../notify";
import { editsDone, inFlow, useDesigner } from "../store";
import { Question } from "../team/parts";
import { NameDialog } from "./NameDialog";
import { navigate } from "./navigation";
import { closeDialog } from "./ui";

async function copyAs(name: string) {
  await editsDone();
  const copy = await answer(api.POST("/api/flow/duplicate", { ...inFlow(), body: { name } }));
  await navigate(copy.path);
  return true;
}

export function CopyFlowDialog() {
  const name = useDesigner((state) => state.name);
  return (
    <NameDialog
      title="Copy this flow"
      action="Copy"
      start={`${name} (copy)`}
      onClose={closeDialog}
      onName={(wanted, onError) => copyAs(wanted).catch(onError)}
    />
  );
}

async function remove() {
  await editsDone();
  const kept = await answer(api.DELETE("/api/flow", inFlow()));
  closeDialog();
  await navigate("");
  notify(`Its file is now ${kept.path}.`, "The flow was removed");
}

export function RemoveFlowDialog() {
  const name = useDesigner((state) => state.name);
  return (
    <Question
      title={`Remove ${name}?`}
      action="Remove"
      isDangerous
      act={remove}
      onClose={closeDialog}
    >
      <span>
        Its file gets the ending <code>.removed</code>, and is a flow again once that is taken off.
        The files that it reads and writes stay as they are.
      </span>
    </Question>
  );
}
