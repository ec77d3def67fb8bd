import { ActionIcon, Loader, TextInput } from "@mantine/core";
import { IconChevronDown, IconChevronUp, IconSearch } from "@tabler/icons-react";
import { useEffect, useState } from "react";
import { useAnswers } from "./answers";
import { chooseCell } from "./chosen";
import classes from "./pane.module.css";
import { type Side, searchRows, useRequest } from "./requests";
import { useNodeView } from "./view";

/** The server gives the places of this many matches at a time. */
const BLOCK = 1000;
const MS_OF_PAUSE = 200;

export function SearchBox({ side, node }: { side: Side; node: string }) {
  const [{ search: text, hidden }, setView] = useNodeView(node);
  const answer = useAnswers((state) =>
    state[side].isStale ? undefined : state[side].shown?.answer,
  );
  // Only the user moves the grid to a match: rows that come after an edit leave it where it is.
  const [step, setStep] = useState<{ place: number; isDue: boolean } | null>(null);
  const place = step?.place ?? 0;
  const skip = place - (place % BLOCK);
  const isHidden = new Set(hidden);
  const columns = hidden.length
    ? answer?.columns.map(({ name }) => name).filter((name) => !isHidden.has(name))
    : null;
  const { data, error, isLoading } = useRequest(
    text && answer && [answer.key, text, columns, skip],
    (signal) => searchRows(answer?.key ?? "", { text, columns, skip }, signal),
    MS_OF_PAUSE,
  );
  const found = text && !isLoading ? data : undefined;
  const total = found?.total ?? 0;

  useEffect(() => {
    const match = found?.matches[place - skip];
    if (!found || !step) return;
    if (!match) return setStep(null);
    if (!step.isDue) return;
    chooseCell(side, match.row, match.column);
    setStep({ place, isDue: false });
  }, [found, step, place, skip, side]);

  function go(by: 1 | -1) {
    const from = step ? place : Math.min(-by, 0);
    if (total) setStep({ place: (from + by + total) % total, isDue: true });
  }

  const count = (number: number) => number.toLocaleString("en-US");
  return (
    <div className={classes.search}>
      <TextInput
        type="search"
        aria-label="Search rows"
        placeholder="Search"
        maxLength={1000}
        leftSection={<IconSearch size={14} />}
        value={text}
        error={Boolean(error)}
        onChange={(event) => {
          setView({ search: event.currentTarget.value });
          setStep({ place: 0, isDue: true });
        }}
        onKeyDown={(event) => event.key === "Enter" && go(event.shiftKey ? -1 : 1)}
      />
      {text && (
        <>
          <output
            aria-label="Matches"
            title={error ?? (found && `Searched ${found.basis.statement}`)}
          >
            {error && "Failed"}
            {answer && isLoading && <Loader size={12} />}
            {found &&
              (total && step ? `${count(place + 1)} of ${count(total)}` : `${count(total)} found`)}
            {found && found.basis.fidelity !== "exact" && " in this preview"}
          </output>
          <ActionIcon
            size="sm"
            aria-label="Previous match"
            disabled={!data?.total}
            onClick={() => go(-1)}
          >
            <IconChevronUp size={15} />
          </ActionIcon>
          <ActionIcon
            size="sm"
            aria-label="Next match"
            disabled={!data?.total}
            onClick={() => go(1)}
          >
            <IconChevronDown size={15} />
          </ActionIcon>
        </>
      )}
    </div>
  );
}
