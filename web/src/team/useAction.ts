import { type SyntheticEvent, useCallback, useEffect, useState } from "react";
import { messageOf } from "../words";

/** A form's request: whether it is under way, and why it was refused. */
export function useAction(act: () => Promise<unknown>) {
  const [isBusy, setIsBusy] = useState(false);
  const [error, setError] = useState<string>();
  async function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (isBusy) return;
    setIsBusy(true);
    setError(undefined);
    await act().catch((cause) => setError(messageOf(cause)));
    setIsBusy(false);
  }
  return { submit, isBusy, error };
}

/** What a request gives, and a way to ask again. `ask` must stay the same function. */
export function useListing<Found>(ask: () => Promise<Found>) {
  const [outcome, setOutcome] = useState<{ found?: Found; error?: string }>({});
  const refresh = useCallback(
    () =>
      ask().then(
        (found) => setOutcome({ found }),
        (cause) => setOutcome({ error: messageOf(cause) }),
      ),
    [ask],
  );
  useEffect(() => void refresh(), [refresh]);
  return { ...outcome, refresh };
}
