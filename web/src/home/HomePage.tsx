import { Button, Loader, Skeleton, TextInput } from "@mantine/core";
import { useDocumentTitle, useWindowEvent } from "@mantine/hooks";
import {
  IconAlertTriangle,
  IconBulb,
  IconFolder,
  IconPlugOff,
  IconPlus,
  IconSchema,
  IconSearch,
} from "@tabler/icons-react";
import { useEffect, useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { notifyError } from "../notify";
import { importDefinition, isDefinition } from "../shell/importing";
import { Message } from "../shell/Message";
import { matching } from "../shell/matching";
import { NameDialog } from "../shell/NameDialog";
import { linkTo, navigate } from "../shell/navigation";
import { may, Only } from "../team/session";
import { capitalised, messageOf, plural } from "../words";
import "./home.css";

const FLOWS_WORTH_A_SEARCH = 8;
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

async function create(route: "/api/flows" | "/api/examples", name: string) {
  await navigate((await answer(api.POST(route, { body: { name } }))).path);
  return true;
}

async function importDropped(event: DragEvent) {
  event.preventDefault();
  if (!may("editor")) return;
  for (const file of [...(event.dataTransfer?.files ?? [])]) {
    if (await isDefinition(file)) await importDefinition(file);
    else notifyError(new Error(`To read ${file.name}, open a flow and drop it there.`));
  }
}

export function HomePage() {
  const [home, setHome] = useState<Schemas["Home"]>();
  const [error, setError] = useState<string>();
  const [isNaming, setIsNaming] = useState(false);
  const [query, setQuery] = useState("");
  useDocumentTitle("Prepline");
  useWindowEvent("dragover", (event) => event.preventDefault());
  useWindowEvent("drop", importDropped);
  useEffect(() => {
    answer(api.GET("/api/home")).then(setHome, (cause) => setError(messageOf(cause)));
  }, []);

  return (
    <main>
      <div className="home-heading">
        <div>
          <h1>Flows</h1>
          <p className="quiet">
            <IconFolder size={15} aria-hidden /> {home?.folder}
          </p>
        </div>
        {home && home.flows.length > FLOWS_WORTH_A_SEARCH && (
          <TextInput
            size="sm"
            aria-label="Search flows"
            placeholder="Search flows"
            leftSection={<IconSearch size={15} aria-hidden />}
            value={query}
            onChange={(event) => setQuery(event.currentTarget.value)}
          />
        )}
        <Only to="editor">
          <Button
            size="sm"
            leftSection={<IconPlus size={16} aria-hidden />}
            onClick={() => setIsNaming(true)}
          >
            New flow
          </Button>
        </Only>
      </div>
      {error ? (
        <Message icon={IconPlugOff} title="The flows could not be listed" isError>
          {error}
        </Message>
      ) : home ? (
        <>
          <Flows flows={home.flows} query={query} />
          <Only to="editor">
            <h2>Examples</h2>
            <p className="quiet">Each is copied into this folder, with generated data.</p>
            <div className="home-examples">
              {home.examples.map((example) => (
                <Example key={example.name} example={example} />
              ))}
            </div>
          </Only>
        </>
      ) : (
        <Skeleton height={190} radius={10} role="status" aria-label="Listing the flows" />
      )}
      {isNaming && (
        <NameDialog
          title="New flow"
          action="Create"
          start="Untitled flow"
          onClose={() => setIsNaming(false)}
          onName={(name, onError) => create("/api/flows", name).catch(onError)}
        />
      )}
    </main>
  );
}

function Flows({ flows, query }: { flows: Schemas["FlowEntry"][]; query: string }) {
  const searchable = flows.map((flow) => ({ ...flow, title: flow.name, summary: flow.path }));
  const found = matching(searchable, query);
  if (!found.length) {
    return (
      <div className="home-flows">
        <Message icon={IconSchema} title={flows.length ? "No flow matches" : "No flows here yet"}>
          {!flows.length &&
            may("editor") &&
            "A flow reads files or tables, reshapes their rows, and writes the result. Start a new one, or open an example."}
        </Message>
      </div>
    );
  }
  return (
    <ul className="home-flows" aria-label="Flows">
      {found.map((flow) => (
        <li key={flow.path}>
          <a {...linkTo(flow.path)} data-broken={Boolean(flow.problem)}>
            <span className="tile">
              {flow.problem ? (
                <IconAlertTriangle size={17} aria-hidden />
              ) : (
                <IconSchema size={17} aria-hidden />
              )}
            </span>
            <span>
              <b>{flow.name}</b>
              <small>{flow.problem ? capitalised(flow.problem) : flow.description}</small>
            </span>
            <small title={flow.path}>{flow.path}</small>
            <small>{flow.problem ? "" : plural(flow.nodes, "node")}</small>
            <small>{when.format(new Date(flow.modified))}</small>
          </a>
        </li>
      ))}
    </ul>
  );
}

function Example({ example }: { example: Schemas["ExampleEntry"] }) {
  const [isCopying, setIsCopying] = useState(false);
  async function open() {
    setIsCopying(true);
    await create("/api/examples", example.name).catch(notifyError);
    setIsCopying(false);
  }
  return (
    <button type="button" disabled={isCopying} onClick={open}>
      <span className="tile">
        {isCopying ? <Loader size={15} /> : <IconBulb size={17} aria-hidden />}
      </span>
      <b>{example.title}</b>
      <small>{example.description}</small>
    </button>
  );
}
