import { Button, Loader } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { KindIcon } from "../../forms/KindIcon";
import { plural } from "../../words";
import { useAnswers } from "../answers";
import { Histogram, percent } from "../Bars";
import { useChosen } from "../chosen";
import { CellText } from "../grid/CellText";
import { profileCells, type Side, useRequest } from "../requests";
import classes from "./details.module.css";

type ColumnProfile = Schemas["ColumnProfile"];
const COLUMNS_AT_ONCE = 3;
const MS_OF_PAUSE = 150;

/** The selected columns or cells, or with none selected, the columns in view. */
export function Profiles({ main }: { main: Side }) {
  const { chosen, inView } = useChosen();
  const side = chosen?.side ?? main;
  const answer = useAnswers((state) => state[side].shown?.answer);
  const isStale = useAnswers((state) => state[side].isStale);
  const isPresent = new Set(answer?.columns.map(({ name }) => name));
  const selected = chosen?.names.filter((name) => isPresent.has(name)) ?? [];
  const names = selected.length ? selected : inView[side].filter((name) => isPresent.has(name));
  const rows = selected.length ? (chosen?.rows ?? null) : null;
  const [more, setMore] = useState({ after: names[0], batches: 1 });
  const batches = more.after === names[0] ? more.batches : 1;
  if (!answer || !names.length)
    return <p className={classes.hint}>There are no rows to profile.</p>;
  const left = names.length - batches * COLUMNS_AT_ONCE;
  return (
    <>
      {Array.from({ length: batches }, (_, batch) => batch * COLUMNS_AT_ONCE).map((start) => (
        <Batch
          key={start}
          answerKey={isStale ? null : answer.key}
          cells={{ columns: names.slice(start, start + COLUMNS_AT_ONCE), rows }}
          isFirst={start === 0}
        />
      ))}
      {left > 0 && (
        <div className={classes.padded}>
          <Button
            variant="default"
            fullWidth
            onClick={() => setMore({ after: names[0], batches: batches + 1 })}
          >
            Show more ({plural(left, "column")} left)
          </Button>
        </div>
      )}
    </>
  );
}

function Batch(props: { answerKey: string | null; cells: Schemas["Cells"]; isFirst: boolean }) {
  const { answerKey, cells } = props;
  const { data, error, isLoading } = useRequest(
    answerKey && [answerKey, cells],
    (signal) => profileCells(answerKey ?? "", cells, signal),
    MS_OF_PAUSE,
  );
  if (error) {
    return (
      <p role="alert" className={classes.hint}>
        {error}
      </p>
    );
  }
  return (
    <>
      {(props.isFirst || !data) && (
        <p className={classes.basis} data-fidelity={isLoading ? undefined : data?.basis.fidelity}>
          {isLoading && answerKey && <Loader size={11} />}
          {isLoading
            ? answerKey
              ? "Profiling…"
              : "Waiting for rows"
            : `From ${data?.basis.statement}`}
        </p>
      )}
      <div aria-busy={isLoading} className={classes.cards}>
        {data?.columns.map((profile) => (
          <ProfileCard key={profile.column} profile={profile} from={data.basis.statement} />
        ))}
      </div>
    </>
  );
}

const count = (number: number) => number.toLocaleString("en-US");

/** A mean or deviation is a float, whose last digits say nothing. */
const rounded = (text?: string | null) => text && String(Number(Number(text).toPrecision(10)));

/** With thousands marks, put into the text so that no digit is lost. */
const grouped = (text?: string | null) =>
  text?.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en-US"));

function ProfileCard({ profile, from }: { profile: ColumnProfile; from: string }) {
  const { nulls, histogram = [], top_values: top } = profile;
  const figures: [string, string | null | undefined][] = [
    ["Count", count(profile.count)],
    ["Nulls", nulls ? `${count(nulls)} (${percent(nulls, profile.count)})` : "0"],
    ["Distinct", count(profile.distinct)],
    ["Infinite or NaN", profile.not_finite ? count(profile.not_finite) : null],
    ["Sum", grouped(profile.sum)],
    ["Mean", grouped(rounded(profile.mean))],
    ["Deviation", grouped(rounded(profile.deviation))],
    ["Min", profile.min],
    ["Lower quartile", profile.lower_quartile],
    ["Median", profile.median],
    ["Upper quartile", profile.upper_quartile],
    ["Max", profile.max],
  ];
  const isOneCell = profile.count === 1;
  return (
    <section className={classes.card} aria-label={`Profile of ${profile.column}`}>
      <h3>
        <KindIcon kind={profile.kind} />
        <span>{profile.column}</span>
        <small>{profile.kind}</small>
      </h3>
      {isOneCell && (
        <div className={classes.value}>{top[0]?.label ?? <CellText value={null} />}</div>
      )}
      {!isOneCell && histogram.length > 1 && (
        <div className={classes.chart} role="img" aria-label={`Histogram of ${profile.column}`}>
          <Histogram bars={histogram} from={from} />
        </div>
      )}
      {!isOneCell && histogram.length > 1 && (
        <div className={classes.axis} aria-hidden>
          <small>{profile.min}</small>
          <small>{profile.max}</small>
        </div>
      )}
      {!isOneCell && (
        <dl>
          {figures.map(
            ([name, value]) =>
              typeof value === "string" && (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd title={value}>
                    <CellText value={value} />
                  </dd>
                </div>
              ),
          )}
        </dl>
      )}
      {(top[0]?.count ?? 0) > 1 && (
        <ul aria-label="Top values" className={classes.top}>
          {top.map(({ label, count: times }) => (
            <li
              key={label}
              style={{ backgroundSize: `${(100 * times) / (top[0]?.count ?? 1)}% 100%` }}
            >
              <span title={label}>
                {label === "" ? <i>empty text</i> : <CellText value={label} />}
              </span>
              {count(times)}
              <small>{percent(times, profile.count)}</small>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
