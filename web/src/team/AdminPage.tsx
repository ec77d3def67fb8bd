import { Switch } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { notifyError } from "../notify";
import { Question, Section } from "./parts";
import { readSession, useSession } from "./session";
import { Users } from "./Users";

const size = (bytes = 0) =>
  bytes >= 1e9 ? `${bytes / 1e9} GB` : bytes >= 1e6 ? `${bytes / 1e6} MB` : `${bytes / 1e3} kB`;

export default function AdminPage() {
  useDocumentTitle("Admin · Prepline");
  return (
    <main>
      <div className="home-heading">
        <h1>Admin</h1>
      </div>
      <Users />
      <Switches />
      <Limits />
    </main>
  );
}

const change = (body: Partial<Schemas["SwitchChanges"]>) =>
  answer(api.PATCH("/api/admin/switches", { body })).then(readSession);

function Switches() {
  const { downloads, python } = useSession();
  const [isAsking, setIsAsking] = useState(false);
  return (
    <Section title="Switches" about="They hold for everyone, at once.">
      <div className="team-switches">
        <Switch
          size="sm"
          label="Allow downloads"
          description="Saving a preview's rows or a run's files from the browser or the API. Runs still write their outputs."
          checked={downloads}
          onChange={() => change({ downloads: !downloads }).catch(notifyError)}
        />
        <Switch
          size="sm"
          label="Allow Python nodes"
          description="Their code runs on the server, with all of its rights."
          checked={python}
          onChange={() =>
            python ? change({ python: false }).catch(notifyError) : setIsAsking(true)
          }
        />
      </div>
      {isAsking && (
        <Question
          title="Allow Python nodes?"
          action="Allow"
          isDangerous
          act={() => change({ python: true }).then(() => setIsAsking(false))}
          onClose={() => setIsAsking(false)}
        >
          Every editor can then run any code on this server: read any of its files, and make
          themselves an admin. Allow it only if you would give each editor a shell there.
        </Question>
      )}
    </Section>
  );
}

function Limits() {
  const limits = useSession((session) => session.limits);
  const count = (name: string) => limits[name]?.toLocaleString("en-US");
  const shown = {
    "One upload": size(limits.upload_size),
    "Any other request": size(limits.request_size),
    "Requests of one user": `${count("requests_per_minute")} a minute, ${count("requests_at_once")} at once`,
    "Wrong passwords": `${count("sign_in_attempts")} in 15 minutes`,
  };
  return (
    <Section
      title="Limits"
      about={
        <>
          They are set under <code>[server]</code> in <code>prepline.toml</code>.
        </>
      }
    >
      <dl>
        {Object.entries(shown).map(([title, value]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
