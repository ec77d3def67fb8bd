import { Button, Loader } from "@mantine/core";
import { useDocumentTitle, useLocalStorage } from "@mantine/hooks";
import { IconFileAlert } from "@tabler/icons-react";
import { memo, useEffect, useState } from "react";
import { answer, api } from "../api/client";
import { Canvas } from "../canvas/Canvas";
import { ResultsPane } from "../results/ResultsPane";
import { resumeRun } from "../run/runs";
import { checkStatus, openFlow, refreshStates, useDesigner } from "../store";
import { may, Only } from "../team/session";
import { messageOf } from "../words";
import { Boundary } from "./Boundary";
import { Dialogs } from "./Dialogs";
import { Message } from "./Message";
import { linkTo } from "./navigation";
import { Palette } from "./Palette";
import { SavingBanner } from "./Saving";
import { SidePanel } from "./SidePanel";
import { Splitter } from "./Splitter";
import { useShortcuts } from "./shortcuts";
import { Toolbar } from "./Toolbar";
import { TrustBanner } from "./TrustPrompt";
import { untouched, useShell } from "./ui";

const MS_BETWEEN_CHECKS = 1000;

async function load(path: string) {
  useShell.setState(untouched);
  const [operators] = await Promise.all([answer(api.GET("/api/operators")), openFlow(path)]);
  useDesigner.setState({ operators });
  void resumeRun();
}

export function FlowPage({ path }: { path: string }) {
  const [outcome, setOutcome] = useState<{ error?: string }>();
  useDocumentTitle(`${useDesigner((state) => state.name) || path} · Prepline`);
  useEffect(() => {
    load(path).then(
      () => setOutcome({}),
      (error) => setOutcome({ error: messageOf(error) }),
    );
    return () => void openFlow("");
  }, [path]);

  if (outcome && !outcome.error) return <Workbench />;
  const back = (
    <Button component="a" variant="default" {...linkTo("")}>
      All flows
    </Button>
  );
  return (
    <main className="whole-page">
      {outcome ? (
        <Message icon={IconFileAlert} title="This flow cannot be opened" actions={back} isError>
          {outcome.error}
        </Message>
      ) : (
        <Loader size="sm" role="status" aria-label="Opening the flow" />
      )}
    </main>
  );
}

const useShare = (key: string, defaultValue: number) =>
  useLocalStorage({ key, defaultValue, getInitialValueInEffect: false });

// Dragging a splitter redraws none of these.
const Results = memo(ResultsPane);
const Drawing = memo(Canvas);
const Side = memo(SidePanel);

function Workbench() {
  const areResultsOpen = useDesigner((state) => state.areResultsOpen);
  const [resultsShare, setResultsShare] = useShare("results-share", 45);
  const [sideShare, setSideShare] = useShare("side-share", 27);
  useShortcuts();
  useEffect(watchSaving, []);

  return (
    <div className="workbench">
      <Toolbar />
      <SavingBanner />
      <TrustBanner />
      <main className="panes">
        <div className="upper-panes">
          <Only to="editor">
            <Palette />
          </Only>
          <Boundary>
            <Drawing />
          </Boundary>
          <Splitter
            label="Width of the side panel"
            side="right"
            share={sideShare}
            range={[18, 60]}
            onChange={setSideShare}
          />
          <div className="side-pane" style={{ width: `${sideShare}%` }}>
            <Side />
          </div>
        </div>
        {areResultsOpen && (
          <>
            <Splitter
              label="Height of the results"
              side="bottom"
              share={resultsShare}
              range={[15, 80]}
              onChange={setResultsShare}
            />
            <div className="results-pane" style={{ height: `${resultsShare}%` }}>
              <Boundary>
                <Results />
              </Boundary>
            </div>
          </>
        )}
      </main>
      <Dialogs />
    </div>
  );
}

function watchSaving() {
  const check = () => document.hidden || checkStatus();
  const warn = (event: Event) => {
    const { saving, isSending } = useDesigner.getState();
    const isUnsaved = isSending || saving === "conflict" || saving === "failed";
    if (isUnsaved && may("editor")) event.preventDefault();
  };
  const timer = setInterval(check, MS_BETWEEN_CHECKS);
  const listening = new AbortController();
  document.addEventListener("visibilitychange", check, listening);
  addEventListener("focus", refreshStates, listening); // a source may have changed meanwhile
  addEventListener("beforeunload", warn, listening);
  return () => {
    clearInterval(timer);
    listening.abort();
  };
}
