import { ActionIcon, Button } from "@mantine/core";
import { IconPencil, IconX } from "@tabler/icons-react";
import { useState } from "react";
import { select } from "../../store";
import { useAnswers } from "../answers";
import classes from "../details/details.module.css";
import { hasEditor, KINDS } from "./kinds";
import { applyToCanvas, discardAll, reopen, unstage, usePending } from "./pending";

export function PendingList() {
  const staged = usePending((state) => state.staged);
  const summaries = useAnswers((state) => state.output.changes?.summaries);
  const atFault = useAnswers((state) => state.output.failure?.changes);
  if (!staged.length) {
    return (
      <p className={classes.hint}>
        No pending changes. Use Edit table or a column's menu, double-click a name to rename it, or
        drag it to another place.
      </p>
    );
  }
  return (
    <>
      <ol className={classes.changes} aria-label="Pending changes">
        {staged.map(({ change }, place) => {
          const { Icon, title } = KINDS[change.kind];
          return (
            <li key={place} data-failed={atFault?.includes(place) || undefined}>
              <Icon size={15} aria-hidden />
              <span title={summaries?.[place]}>{summaries?.[place] ?? title}</span>
              {hasEditor(change) && (
                <ActionIcon
                  size="sm"
                  aria-label={`Edit change ${place + 1}`}
                  onClick={() => reopen(place)}
                >
                  <IconPencil size={14} />
                </ActionIcon>
              )}
              <ActionIcon
                size="sm"
                aria-label={`Remove change ${place + 1}`}
                onClick={() => unstage(place)}
              >
                <IconX size={14} />
              </ActionIcon>
            </li>
          );
        })}
      </ol>
      <div className={classes.footer}>
        <Button variant="default" onClick={discardAll}>
          Discard all
        </Button>
        <ApplyButton />
      </div>
    </>
  );
}

export function ApplyButton({ size }: { size?: string }) {
  const isBroken = useAnswers((state) => Boolean(state.output.failure?.changes.length));
  const [isApplying, setApplying] = useState(false);
  const apply = async () => {
    setApplying(true);
    const last = (await applyToCanvas())?.at(-1);
    setApplying(false);
    if (last) await select(last);
  };
  return (
    <Button size={size ?? "xs"} disabled={isBroken} loading={isApplying} onClick={apply}>
      Apply to canvas
    </Button>
  );
}
