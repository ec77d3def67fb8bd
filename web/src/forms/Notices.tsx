/** What a node has to say about its data, with a button for each way to settle it. */
import { Button } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../api/client";
import { capitalised } from "../words";
import { withLabels } from "./groups";
import type { Setting } from "./model";
import { asMapping, isBlank, isMapping, type Settings, type Value } from "./values";

// Any more would push the settings that they speak of out of sight.
const SHOWN_AT_FIRST = 2;

interface Props {
  notices: Schemas["OwnNotice"][];
  fields: Setting[];
  values: Settings;
  onChange: (changes: Settings) => void;
}

function added(old: Value | undefined, more: Value): Value {
  if (isBlank(old)) return more;
  if (Array.isArray(more)) return [old as Value, more].flat();
  return isMapping(more) ? { ...asMapping(old), ...more } : more;
}

export function Notices({ notices, fields, values, onChange }: Props) {
  const [wantsAll, setWantsAll] = useState(false);
  const shown =
    wantsAll || notices.length <= SHOWN_AT_FIRST + 1 ? notices : notices.slice(0, SHOWN_AT_FIRST);
  const apply = (settings: object) =>
    onChange(
      Object.fromEntries(
        Object.entries(settings).map(([key, more]) => [key, added(values[key], more)]),
      ),
    );
  return (
    <>
      {shown.map(({ message, remedies }) => (
        <div className="form-note" data-warning key={message}>
          {capitalised(withLabels(message, fields).replaceAll("`", ""))}
          {remedies.length > 0 && (
            <div className="form-remedies">
              {remedies.map(({ label, settings }) => (
                <Button
                  key={label}
                  variant="default"
                  size="compact-xs"
                  onClick={() => apply(settings)}
                >
                  {label}
                </Button>
              ))}
            </div>
          )}
        </div>
      ))}
      {shown.length < notices.length && (
        <Button
          variant="subtle"
          size="compact-xs"
          className="form-add"
          onClick={() => setWantsAll(true)}
        >
          Show {notices.length - shown.length} more notices
        </Button>
      )}
    </>
  );
}
