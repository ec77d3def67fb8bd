import { Button, NativeSelect } from "@mantine/core";
import { IconVersions } from "@tabler/icons-react";
import { useState } from "react";
import { answer, api } from "../api/client";
import { notify } from "../notify";
import { Message } from "../shell/Message";
import { Question } from "../team/parts";
import { useMay } from "../team/session";
import { capitalised } from "../words";
import { Differences } from "./Differences";
import { moment, ofFlow, useFetched, type Version } from "./data";
import { Pending } from "./parts";

const DRAFT = -1;

export const useVersions = (flow: string) =>
  useFetched(flow, async () => (await answer(api.GET("/api/v1/versions", ofFlow(flow)))).versions);

const described = ({ restores, note }: Version) =>
  restores ? `Rolled back to version ${restores}` : note;

export function Versions({ flow }: { flow: string }) {
  const { data: versions, error, reload } = useVersions(flow);
  const [picked, setPicked] = useState<number>();
  if (!versions) return <Pending error={error} />;
  if (!versions[0]) {
    return (
      <Message icon={IconVersions} title="Not published yet">
        Publishing fixes a version for schedules, the API and the run form, while editing goes on.
      </Message>
    );
  }
  const chosen = picked ?? versions[0].number;
  const choosing = (number: number) => ({
    "aria-current": number === chosen,
    onClick: () => setPicked(number),
  });
  return (
    <div className="split">
      <div className="split-list">
        <ul aria-label="Versions">
          <li>
            <button type="button" className="list-choice" {...choosing(DRAFT)}>
              <b>Draft</b>
              <small>What the designer shows</small>
            </button>
          </li>
          {versions.map((version) => (
            <li key={version.number}>
              <button type="button" className="list-choice" {...choosing(version.number)}>
                <span>
                  <b>
                    Version {version.number} {version.is_live && <span className="tag">Live</span>}
                  </b>
                  <small>{moment(version.published_at)}</small>
                </span>
                <small>
                  {[version.published_by, described(version)].filter(Boolean).join(": ")}
                </small>
              </button>
            </li>
          ))}
        </ul>
      </div>
      <div className="split-detail">
        <Details
          key={chosen}
          flow={flow}
          versions={versions}
          version={versions.find(({ number }) => number === chosen)}
          onChanged={() => {
            setPicked(undefined);
            reload();
          }}
        />
      </div>
    </div>
  );
}

interface Props {
  flow: string;
  versions: Version[];
  /** Without one, the draft. */
  version?: Version;
  onChanged: () => void;
}

function Details({ flow, versions, version, onChanged }: Props) {
  const newest = versions[0]?.number ?? 0;
  const [against, setAgainst] = useState(version ? version.number - 1 : newest);
  const [isAsking, setIsAsking] = useState(false);
  const onClose = () => setIsAsking(false);
  const mayChange = useMay("editor");

  function finish() {
    onClose();
    onChanged();
  }
  async function rollBack(id: number) {
    const params = { path: { id }, query: { flow } };
    const { notices } = await answer(api.POST("/api/v1/versions/{id}/restore", { params }));
    for (const { message } of notices) notify(capitalised(message));
    finish();
  }
  const withdraw = () => answer(api.DELETE("/api/v1/versions/live", ofFlow(flow))).then(finish);

  const others = versions.filter((other) => other !== version);
  return (
    <section className="run-details stacked" aria-label="Version">
      <header>
        <h2>{version ? `Version ${version.number}` : "Draft"}</h2>
        {version && mayChange && (
          <Button variant="default" ml="auto" onClick={() => setIsAsking(true)}>
            {version.is_live ? "Withdraw…" : "Roll back to this…"}
          </Button>
        )}
      </header>
      {version && described(version) && <p className="version-note">{described(version)}</p>}
      <NativeSelect
        label="Changes from"
        w={200}
        value={against}
        onChange={(event) => setAgainst(Number(event.currentTarget.value))}
        data={[
          ...others.map(({ number }) => ({ value: `${number}`, label: `Version ${number}` })),
          { value: "0", label: "An empty flow" },
        ]}
      />
      <Differences flow={flow} from={against} to={version?.number} />
      {isAsking && version?.is_live && (
        <Question title="Withdraw this flow" action="Withdraw" act={withdraw} onClose={onClose}>
          <p>Its form and the API start no run until it is published again. Its history is kept.</p>
        </Question>
      )}
      {isAsking && version && !version.is_live && (
        <Question
          title={`Roll back to version ${version.number}`}
          action="Roll back"
          act={() => rollBack(version.number)}
          onClose={onClose}
        >
          <p>
            A copy of it goes live as version {newest + 1}. The draft is left as it is, and so are
            the rows that earlier runs wrote.
          </p>
          <Differences flow={flow} from={newest} to={version.number} />
        </Question>
      )}
    </section>
  );
}
