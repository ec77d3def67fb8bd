import { create } from "zustand";
import { answer, api, type Schemas } from "../api/client";
import { notify, notifyError } from "../notify";
import { inFlow, readRowsAgain, useDesigner } from "../store";
import { useChosenEngine } from "./engines";

export type Run = Schemas["RunView"];
const MS_BETWEEN_LOOKS = 250;

export const useRuns = create<{ run: Run | null; isShown: boolean }>(() => ({
  run: null,
  isShown: false,
}));

export const duration = (seconds: number) =>
  seconds < 60
    ? `${seconds.toFixed(1)} s`
    : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;

export const isRunning = () => useRuns.getState().run?.state === "running";

export async function startRun(body: Schemas["RunRequest"]) {
  const { run } = await answer(api.POST("/api/run", { ...inFlow(), body }));
  useRuns.setState({ run, isShown: true });
  void follow();
}

/** Pick up the flow's last run, which may have been started before this page was opened. */
export async function resumeRun() {
  useRuns.setState({ run: null, isShown: false });
  useChosenEngine.setState({ chosen: undefined });
  const { run } = await answer(api.GET("/api/run", inFlow())).catch(() => ({ run: null }));
  useRuns.setState({ run, isShown: run?.state === "running" });
  if (isRunning()) void follow();
}

export const interrupt = () => answer(api.POST("/api/run/interrupt", inFlow())).catch(notifyError);

export async function clearOutputs() {
  try {
    await answer(api.POST("/api/run/clear"));
    useRuns.setState({ isShown: false });
    readRowsAgain();
    notify("Kept rows and counts were cleared. No file was changed.");
  } catch (error) {
    notifyError(error);
  }
}

async function follow() {
  const { path } = useDesigner.getState();
  const isOpen = () => useDesigner.getState().path === path;
  while (isRunning()) {
    await new Promise((resolve) => setTimeout(resolve, MS_BETWEEN_LOOKS));
    if (!isOpen()) return;
    const last = await answer(api.GET("/api/run", inFlow())).catch(() => null);
    if (last && isOpen()) useRuns.setState({ run: last.run });
  }
  readRowsAgain();
}
