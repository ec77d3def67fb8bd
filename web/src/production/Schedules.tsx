import { Button, Switch } from "@mantine/core";
import { IconCalendarTime, IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import { IconButton } from "../shell/IconButton";
import { Message } from "../shell/Message";
import { Question } from "../team/parts";
import { useMay } from "../team/session";
import { moment, ofFlow, useFetched, withId } from "./data";
import { Pending, Remarks, RunState, useAction } from "./parts";
import { useRunForm } from "./Questions";
import { type Schedule, ScheduleDialog, saveSchedule, settingsOf } from "./ScheduleDialog";

export function Schedules({ flow, onRun }: { flow: string; onRun: (id: number) => void }) {
  const { data, error, reload } = useFetched(
    flow,
    () => answer(api.GET("/api/v1/schedules", ofFlow(flow))),
    ({ schedules }) => schedules.some(({ last_run }) => last_run?.state === "running"),
  );
  const form = useRunForm(flow);
  const [editing, setEditing] = useState<Schedule | "new">();
  const [deleting, setDeleting] = useState<Schedule>();
  const { problems, attempt } = useAction();
  const [mayRun, mayEdit] = [useMay("runner"), useMay("editor")];
  if (!data || !(form.data || form.error)) return <Pending error={error} />;

  function close() {
    setEditing(undefined);
    setDeleting(undefined);
    reload();
  }
  const toggle = (one: Schedule) =>
    saveSchedule(one.id, { ...settingsOf(one), is_paused: !one.is_paused }).then(reload);
  const runNow = async ({ id }: Schedule) =>
    onRun((await answer(api.POST("/api/v1/schedules/{id}/run", withId(id)))).id);

  return (
    <div className="schedules stacked">
      <Remarks remarks={problems} />
      {data.schedules.length ? (
        <ul className="production-rows" aria-label="Schedules">
          {data.schedules.map((one) => (
            <li key={one.id}>
              <Switch
                aria-label={`${one.name} is on`}
                checked={!one.is_paused}
                disabled={!mayEdit}
                onChange={() => attempt(() => toggle(one))}
              />
              <span>
                <b>{one.name}</b>
                <small>
                  {one.in_words} ({one.time_zone})
                </small>
              </span>
              <small>
                {one.next_at ? `Next: ${moment(one.next_at, one.time_zone)}` : "Paused"}
              </small>
              {one.last_run ? <RunState run={one.last_run} /> : <small>Never run</small>}
              {mayRun && (
                <Button variant="default" onClick={() => attempt(() => runNow(one))}>
                  Run now
                </Button>
              )}
              {mayEdit && (
                <span className="row-tools">
                  <IconButton
                    label={`Edit ${one.name}`}
                    disabled={!form.data}
                    onClick={() => setEditing(one)}
                  >
                    <IconPencil size={16} stroke={1.7} />
                  </IconButton>
                  <IconButton label={`Delete ${one.name}`} onClick={() => setDeleting(one)}>
                    <IconTrash size={16} stroke={1.7} />
                  </IconButton>
                </span>
              )}
            </li>
          ))}
        </ul>
      ) : (
        <Message icon={IconCalendarTime} title="No schedules">
          {form.error ?? "A schedule runs the live version at set times, with values of its own."}
        </Message>
      )}
      {mayEdit && form.data && (
        <Button
          className="schedules-add"
          data-alone={!data.schedules.length}
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => setEditing("new")}
        >
          New schedule
        </Button>
      )}
      {editing && form.data && (
        <ScheduleDialog
          flow={flow}
          form={form.data}
          webhooks={data.webhooks}
          schedule={editing === "new" ? undefined : editing}
          onClose={close}
        />
      )}
      {deleting && (
        <Question
          title={`Delete “${deleting.name}”`}
          action="Delete"
          isDangerous
          act={() => answer(api.DELETE("/api/v1/schedules/{id}", withId(deleting.id))).then(close)}
          onClose={close}
        >
          <p>Its runs that have not started are cancelled. The history keeps the others.</p>
        </Question>
      )}
    </div>
  );
}
