import { Button, Group, Modal, Textarea } from "@mantine/core";
import { useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { closeDialog } from "../shell/ui";
import { editsDone, useDesigner } from "../store";
import { linkToPage } from "../team/pages";
import { Differences } from "./Differences";
import { ofFlow, useFetched } from "./data";
import { openProduction } from "./opened";
import { Pending, Remarks, useAction } from "./parts";
import { useVersions } from "./Versions";

export default function PublishDialog() {
  const flow = useDesigner((state) => state.path);
  const versions = useVersions(flow);
  // The revision whose differences are shown, so that no one else's later edit is published unseen.
  const revision = useFetched(flow, () => editsDone().then(() => useDesigner.getState().revision));
  const [note, setNote] = useState("");
  const [done, setDone] = useState<Schemas["Published"]>();
  const { isBusy, problems, attempt } = useAction();
  const newest = versions.data?.[0]?.number ?? 0;

  async function publish() {
    const { values, data } = useDesigner.getState();
    const variables = Object.fromEntries(
      Object.entries(values).filter(([n]) => n in data.variables),
    );
    const body = { note, variables, revision: revision.data };
    setDone(await answer(api.POST("/api/v1/versions", { ...ofFlow(flow), body })));
  }

  const title = done ? `Version ${done.version.number} is live` : "Publish";
  return (
    <Modal opened onClose={closeDialog} title={title} size={580} yOffset="10vh">
      {done ? (
        <div className="stacked">
          <p>
            Schedules, the API and the run form use it from now on. Your edits do not affect it.
          </p>
          <Remarks remarks={done.notices} areNotices />
          <Group gap="xs">
            <Button variant="default" onClick={() => openProduction("schedules")}>
              Schedules
            </Button>
            <Button component="a" variant="default" {...linkToPage("run", { flow })}>
              Open the run form
            </Button>
            <Button ml="auto" autoFocus onClick={closeDialog}>
              Done
            </Button>
          </Group>
        </div>
      ) : (
        <div className="stacked">
          <p>
            Fixes this flow as it is now, with its subflows and the types and formats detected in
            its sources. A later file that does not fit them stops the run.
          </p>
          {!versions.data && <Pending error={versions.error} />}
          {newest > 0 && revision.data && (
            <section aria-label="Changes">
              <h3 className="section-title">Changes from version {newest}</h3>
              <Differences flow={flow} from={newest} />
            </section>
          )}
          <Textarea
            label="Note"
            placeholder="What has changed, and why"
            data-autofocus
            maxLength={2000}
            value={note}
            onChange={(event) => setNote(event.currentTarget.value)}
          />
          <Remarks remarks={problems} />
          <Group gap="xs" justify="end">
            <Button variant="default" onClick={closeDialog}>
              Cancel
            </Button>
            <Button loading={isBusy} disabled={!versions.data} onClick={() => attempt(publish)}>
              Publish version {newest + 1}
            </Button>
          </Group>
        </div>
      )}
    </Modal>
  );
}
