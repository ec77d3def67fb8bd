import { useEffect, useRef, useState } from "react";
import { answer, api } from "../api/client";
import { ConditionBuilder, type Conditions } from "../forms/ConditionBuilder";
import { useCalm } from "../forms/host";
import { capitalised, messageOf } from "../words";
import type { ValueProps } from "./ValueInput";

const NONE: Conditions = { conditions: [] };

/** A filter variable's value is JSON, which the server turns into conditions and back. */
export function FilterInput({ label, value, onChange, columns }: ValueProps) {
  const [shown, setShown] = useState(NONE);
  const [unapplied, setUnapplied] = useState<string>();
  const written = useRef<string>(undefined);
  const turn = useRef(0);
  const latest = useRef(onChange);
  latest.current = onChange;
  const notes = useCalm(unapplied ? [{ message: unapplied }] : [], shown);

  useEffect(() => {
    if (value === written.current) return;
    written.current = value;
    const mine = ++turn.current;
    const read = value
      ? answer(api.POST("/api/forms/filter/read", { body: { text: value } }))
      : Promise.resolve(NONE);
    // Whoever holds the value reports one that cannot be read.
    void read
      .catch(() => NONE)
      .then((found) => {
        if (mine !== turn.current) return;
        setShown(found as Conditions);
        setUnapplied(undefined);
      });
  }, [value]);

  const write = async (next: Conditions) => {
    setShown(next);
    const mine = ++turn.current;
    try {
      const text = await answer(api.POST("/api/forms/filter/write", { body: next as never }));
      if (mine !== turn.current) return;
      written.current = text;
      setUnapplied(undefined);
      latest.current(text);
    } catch (error) {
      if (mine === turn.current) setUnapplied(messageOf(error));
    }
  };

  return (
    <fieldset
      className="form-rows variable-filter"
      aria-label={label}
      data-unapplied={unapplied ? "" : undefined}
    >
      <ConditionBuilder columns={columns} value={shown} onChange={write} isForVariable />
      {notes.map(({ message }) => (
        <div className="form-note" data-warning role="status" key={message}>
          {capitalised(message)}
        </div>
      ))}
    </fieldset>
  );
}
