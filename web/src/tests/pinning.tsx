/** Saving the rows on show as a test. */
import { Button, Group, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconPin } from "@tabler/icons-react";
import { answer, api, type Schemas } from "../api/client";
import { notifyError } from "../notify";
import { useAnswers } from "../results/answers";
import { useChosen } from "../results/chosen";
import type { Side } from "../results/requests";
import { ToolButton } from "../results/ToolButton";
import { openDialog } from "../shell/ui";
import { inFlow } from "../store";
import { useMay } from "../team/session";
import { capitalised } from "../words";

const closeButtonProps = { "aria-label": "Dismiss" };

export function PinButton({ side }: { side: Side }) {
  const hasRows = useAnswers((state) => Boolean(state[side].shown) && !state[side].isStale);
  if (!useMay("editor")) return null;
  return (
    <ToolButton
      Icon={IconPin}
      disabled={!hasRows}
      title="Save the selected rows, or else the first, as a test"
      onClick={() => pinRows(side)}
    >
      Pin as test
    </ToolButton>
  );
}

/** The selected rows of that side, or else its first. */
export function pinRows(side: Side) {
  const { shown } = useAnswers.getState()[side];
  const { chosen } = useChosen.getState();
  const rows = chosen?.side === side ? chosen.rows : null;
  if (shown) void pin(shown.answer.key, { rows, reduce: false });
}

async function pin(key: string, body: Schemas["PinWanted"]) {
  const stop = new AbortController();
  const waiting = notifications.show({
    loading: true,
    autoClose: false,
    withCloseButton: false,
    message: <Said text="Finding the source rows" action="Cancel" onClick={() => stop.abort()} />,
  });
  const params = { ...inFlow().params, path: { key } };
  try {
    const request = api.POST("/api/tests/pin/{key}", { params, body, signal: stop.signal });
    const { name, message } = await answer(request);
    if (name) {
      tell(`Saved the test “${name}”`, message, "Show tests", () =>
        openDialog({ kind: "tests", test: name }),
      );
    } else {
      const reduce = () => pin(key, { ...body, reduce: true });
      tell("Too many rows for a test", message, "Pin a reduced test", reduce, "yellow");
    }
  } catch (error) {
    if (!stop.signal.aborted) notifyError(error);
  } finally {
    notifications.hide(waiting);
  }
}

let lastNotice = "";

function tell(title: string, text: string, action: string, act: () => void, color?: string) {
  notifications.hide(lastNotice);
  const onClick = () => {
    notifications.hide(lastNotice);
    act();
  };
  lastNotice = notifications.show({
    title,
    color,
    autoClose: color ? false : 10_000,
    closeButtonProps,
    message: <Said text={capitalised(text)} action={action} onClick={onClick} />,
  });
}

function Said({ text, action, onClick }: { text: string; action: string; onClick: () => void }) {
  return (
    <Stack gap={6}>
      <Text size="sm" component="span" c="var(--text)">
        {text}
      </Text>
      <Group>
        <Button variant="default" size="compact-xs" onClick={onClick}>
          {action}
        </Button>
      </Group>
    </Stack>
  );
}
