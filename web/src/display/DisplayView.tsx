/** A node's chart, image or HTML, in place of its rows. */
import { Loader, SegmentedControl } from "@mantine/core";
import { lazy, Suspense } from "react";
import { create } from "zustand";
import type { Schemas } from "../api/client";
import { useAnswers } from "../results/answers";
import type { Side } from "../results/requests";
import { Boundary } from "../shell/Boundary";
import "./display.css";

type Display = Schemas["Display"];

// Vega is as large as the rest of the page.
const Chart = lazy(() => import("./Chart"));
const NAMES = { chart: "Chart", image: "Image", html: "HTML" };

const useWanted = create(() => ({ wantsRows: false }));

const useOffered = (side: Side) =>
  useAnswers(({ output }) => (side === "output" && output.shown?.answer.display) || undefined);

/** What the side shows in place of its table, if anything. */
export function useDisplay(side: Side): Display | undefined {
  const display = useOffered(side);
  return useWanted(({ wantsRows }) => wantsRows) ? undefined : display;
}

export function DisplaySwitch({ side }: { side: Side }) {
  const display = useOffered(side);
  const { wantsRows } = useWanted();
  if (!display) return null;
  return (
    <SegmentedControl
      aria-label="Shown as"
      className="display-switch"
      transitionDuration={0}
      data={[NAMES[display.kind], "Rows"]}
      value={wantsRows ? "Rows" : NAMES[display.kind]}
      onChange={(value) => useWanted.setState({ wantsRows: value === "Rows" })}
    />
  );
}

export function DisplayView({ display, node }: { display: Display; node: string }) {
  const isStale = useAnswers(({ output }) => output.isStale);
  const { kind, content } = display;
  return (
    <div className="display" data-kind={kind} aria-busy={isStale}>
      {kind === "chart" && (
        <Boundary key={content}>
          <Suspense fallback={<Loader size="sm" role="status" aria-label="Drawing the chart" />}>
            <Chart specification={content} node={node} />
          </Suspense>
        </Boundary>
      )}
      {kind === "image" && <img src={`data:image/png;base64,${content}`} alt={`Made by ${node}`} />}
      {kind === "html" && (
        <iframe title={`HTML made by ${node}`} sandbox="" srcDoc={FRAME_START + content} />
      )}
    </div>
  );
}

// The empty sandbox stops scripts and forms, and this policy every request.
const FRAME_START = `<!doctype html>
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
  body { margin: 14px 16px; color: #1c2029; font: 13px/1.45 system-ui, sans-serif }
  table { border: 0; border-collapse: collapse }
  th, td { padding: 3px 10px; white-space: nowrap; border: 0; border-bottom: 1px solid #e3e6eb }
</style>`;
