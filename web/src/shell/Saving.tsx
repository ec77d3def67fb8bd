import { Button } from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconPointFilled } from "@tabler/icons-react";
import { settleConflict, useDesigner } from "../store";
import { may } from "../team/session";

export function SavingState() {
  const saving = useDesigner((state) => state.saving);
  const isSending = useDesigner((state) => state.isSending);
  const state = saving === "saved" && isSending ? "pending" : saving;
  const [Icon, text] =
    state === "saved"
      ? [IconCheck, "Saved"]
      : state === "pending"
        ? [IconPointFilled, "Saving…"]
        : [IconAlertTriangle, state === "offline" ? "Not connected" : "Not saved"];
  return (
    <span className="saving" data-state={state} data-testid="saving">
      <Icon size={14} aria-hidden />
      {text}
    </span>
  );
}

export function SavingBanner() {
  const saving = useDesigner((state) => state.saving);
  const trouble = useDesigner((state) => state.trouble);
  if (!trouble) return null;
  return (
    <div className="banner" role="alert">
      <IconAlertTriangle size={16} aria-hidden />
      <span>{trouble}</span>
      {saving === "conflict" && may("editor") && (
        <>
          <Button variant="default" onClick={() => settleConflict("theirs")}>
            Load the file
          </Button>
          <Button variant="default" onClick={() => settleConflict("mine")}>
            Overwrite it with my version
          </Button>
        </>
      )}
    </div>
  );
}
