import {
  Button,
  Checkbox,
  Group,
  Modal,
  NativeSelect,
  NumberInput,
  Select,
  TextInput,
} from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { moment, ofFlow, useFetched, withId } from "./data";
import { Remarks, useAction } from "./parts";
import { EngineSelect, otherProblems, Questions, requireFinished } from "./Questions";

export type Schedule = Schemas["ListedSchedule"];
type Settings = Required<Schemas["NewSchedule"]>;

const HOURLY = "0 * * * *";
/** The fields of a cron expression after its minute and hour. */
const DAYS = {
  "Every day": "* * *",
  "Every weekday": "* * MON-FRI",
  "Every week": "* * MON",
  "First day of the month": "1 * *",
  "Last day of the month": "L * *",
};
const USUAL_TIME = "06:00";

const cronOf = (time: string, days: string) =>
  `${time.split(":").map(Number).reverse().join(" ")} ${days}`;

/** The parts of an expression that has one time of day. */
function partsOf(cron: string) {
  const [, minute, hour, days = ""] = /^([0-5]?\d) ([01]?\d|2[0-3]) (.+)$/.exec(cron) ?? [];
  return { time: hour && minute && `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`, days };
}

const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const FRESH: Settings = {
  name: "",
  cron: cronOf(USUAL_TIME, DAYS["Every day"]),
  time_zone: ownZone,
  variables: {},
  engine: null,
  retries: 0,
  retry_minutes: 5,
  catch_up: true,
  webhook: null,
  is_paused: false,
};

export function settingsOf(schedule: Schedule): Settings {
  const { id, flow, changed_by, in_words, next_at, last_run, ...settings } = schedule;
  return settings;
}

export const saveSchedule = (id: number, body: Settings) =>
  answer(api.PUT("/api/v1/schedules/{id}", { ...withId(id), body }));

interface Props {
  flow: string;
  form: Schemas["RunForm"];
  webhooks: string[];
  /** Without one, a new one. */
  schedule?: Schedule;
  onClose: () => void;
}

export function ScheduleDialog({ flow, form, webhooks, schedule, onClose }: Props) {
  const [settings, setSettings] = useState(schedule ? settingsOf(schedule) : FRESH);
  const set = (change: Partial<Settings>) => setSettings((old) => ({ ...old, ...change }));
  const { isBusy, problems, attempt } = useAction();
  const { cron, time_zone, retries, webhook } = settings;
  const { time, days } = partsOf(cron);
  const repeats = [
    { label: "Every hour", value: HOURLY },
    ...Object.entries(DAYS).map(([label, on]) => ({
      label,
      value: cronOf(time ?? USUAL_TIME, on),
    })),
  ];
  const [typed] = useDebouncedValue(cron, 250);
  const timetable = useFetched(`${typed} ${time_zone}`, () =>
    answer(api.GET("/api/v1/schedules/times", { params: { query: { cron: typed, time_zone } } })),
  );
  const times = timetable.data ?? timetable.last;

  async function save(event: React.FormEvent<HTMLFormElement>) {
    requireFinished(event.currentTarget);
    // A variable that the live version has dropped has no input, so it could never be cleared.
    const variables = Object.fromEntries(
      form.variables.map((v) => [v.name, settings.variables[v.name]]),
    );
    const name = settings.name.trim() || times?.in_words.slice(0, 100) || "Schedule";
    const body = { ...settings, name, variables };
    if (schedule) await saveSchedule(schedule.id, body);
    else await answer(api.POST("/api/v1/schedules", { ...ofFlow(flow), body }));
    onClose();
  }

  return (
    <Modal
      opened
      onClose={onClose}
      title={schedule ? "Edit the schedule" : "New schedule"}
      size={760}
    >
      <form
        className="stacked"
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          void attempt(() => save(event));
        }}
      >
        <TextInput
          label="Name"
          data-autofocus
          maxLength={100}
          placeholder={times?.in_words}
          value={settings.name}
          onChange={(event) => set({ name: event.currentTarget.value })}
        />
        <Group grow gap="xs" align="start">
          <NativeSelect
            label="Repeat"
            value={repeats.some(({ value }) => value === cron) ? cron : ""}
            onChange={(event) => set({ cron: event.currentTarget.value || cron })}
            data={[...repeats, { label: "Custom", value: "", disabled: true }]}
          />
          <TextInput
            label="Time of day"
            type="time"
            disabled={!time}
            value={time ?? ""}
            onChange={({ currentTarget: { value } }) => value && set({ cron: cronOf(value, days) })}
          />
          <TextInput
            label="Cron expression"
            className="cron"
            spellCheck={false}
            value={cron}
            error={Boolean(timetable.error)}
            onChange={(event) => set({ cron: event.currentTarget.value })}
          />
          <Select
            label="Time zone"
            searchable
            allowDeselect={false}
            data={[...new Set([time_zone, ownZone, "UTC", ...Intl.supportedValuesOf("timeZone")])]}
            value={time_zone}
            onChange={(zone) => zone && set({ time_zone: zone })}
          />
        </Group>
        <div className="timetable" role="status" data-problem={Boolean(timetable.error)}>
          {timetable.error?.replace(/^Cron: (.)/, (_, first) => first.toUpperCase()) ?? (
            <>
              <b>{times?.in_words}</b>
              Next: {times?.times.map((time) => moment(time, time_zone)).join(" · ")}
            </>
          )}
        </div>
        <Questions
          questions={form.variables}
          answers={settings.variables}
          onChange={(variables) => set({ variables })}
          problems={problems}
        />
        <EngineSelect
          own={form.engine}
          value={settings.engine}
          onChange={(engine) => set({ engine })}
        />
        <Group grow gap="xs" align="start">
          <NumberInput
            label="Retries"
            min={0}
            max={10}
            allowDecimal={false}
            value={retries}
            onChange={(count) => set({ retries: Number(count) })}
          />
          <NumberInput
            label="Minutes before a retry"
            min={0}
            max={1440}
            allowDecimal={false}
            disabled={!retries}
            value={settings.retry_minutes}
            onChange={(count) => set({ retry_minutes: Number(count) })}
          />
          <NativeSelect
            label="Webhook on failure"
            value={webhook ?? ""}
            onChange={(event) => set({ webhook: event.currentTarget.value || null })}
            data={[
              { value: "", label: "None" },
              ...new Set([...webhooks, ...(webhook ? [webhook] : [])]),
            ]}
          />
        </Group>
        <Checkbox
          label="If the server was down at one of its times, run once when it is back"
          checked={settings.catch_up}
          onChange={(event) => set({ catch_up: event.currentTarget.checked })}
        />
        <p className="quiet">
          A time is skipped while the run before it has not ended. A run that began to commit is
          never retried.{!webhooks.length && " Webhooks are named in prepline.toml."}
        </p>
        <Remarks remarks={otherProblems(problems, form.variables)} />
        <Group gap="xs" justify="end">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" loading={isBusy}>
            Save
          </Button>
        </Group>
      </form>
    </Modal>
  );
}
