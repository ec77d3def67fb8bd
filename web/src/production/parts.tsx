import { Loader, Skeleton } from "@mantine/core";
import {
  IconAlertCircle,
  IconAlertCircleFilled,
  IconBoltOff,
  IconCircleCheckFilled,
  IconClock,
  IconHandStop,
  IconInfoCircle,
  IconPlayerSkipForward,
} from "@tabler/icons-react";
import { useState } from "react";
import { ApiError } from "../api/client";
import { capitalised, messageOf } from "../words";
import type { Remark, Run } from "./data";
import "../run/run.css";
import "./details.css";
import "./production.css";

const REMARKS_AT_FIRST = 4;
const ICONS = {
  queued: IconClock,
  running: Loader,
  succeeded: IconCircleCheckFilled,
  failed: IconAlertCircleFilled,
  cancelled: IconHandStop,
  interrupted: IconBoltOff,
  skipped: IconPlayerSkipForward,
};

export function RunState({ run }: { run: Run }) {
  const Icon = ICONS[run.state];
  return (
    <span className="run-state" data-state={run.state}>
      <Icon size={15} aria-hidden />
      {run.is_stopping ? "Stopping" : capitalised(run.state)}
    </span>
  );
}

export const remarksOf = (error: unknown): Remark[] =>
  error instanceof ApiError && error.problems.length
    ? error.problems
    : [{ message: messageOf(error), node: null, setting: null }];

/** Problems or notices, where there may be no canvas to point at. */
export function Remarks({ remarks, areNotices }: { remarks: Remark[]; areNotices?: boolean }) {
  const Icon = areNotices ? IconInfoCircle : IconAlertCircle;
  const [isOpen, setIsOpen] = useState(false);
  const lines = new Set(
    remarks.map(({ node, setting, message }) => {
      const place = [node && `Node “${node}”`, setting].filter(Boolean).join(", ");
      return capitalised(place ? `${place}: ${message}` : message);
    }),
  );
  if (!lines.size) return null;
  const shown = [...lines].slice(0, isOpen ? undefined : REMARKS_AT_FIRST);
  return (
    <div role={areNotices ? undefined : "alert"}>
      <ul
        className="problem-list"
        data-notices={areNotices}
        aria-label={areNotices ? "Notices" : "Problems"}
      >
        {shown.map((line) => (
          <li key={line}>
            <Icon size={15} aria-hidden />
            <span>{line}</span>
          </li>
        ))}
        {shown.length < lines.size && (
          <li>
            <button type="button" onClick={() => setIsOpen(true)}>
              Show {lines.size - shown.length} more
            </button>
          </li>
        )}
      </ul>
    </div>
  );
}

export function Pending({ error }: { error?: string }) {
  if (error) return <Remarks remarks={remarksOf(error)} />;
  return <Skeleton height={90} radius={8} role="status" aria-label="Loading" />;
}

/** Work that a button starts, with whether it is under way and why it was refused. */
export function useAction() {
  const [isBusy, setIsBusy] = useState(false);
  const [problems, setProblems] = useState<Remark[]>([]);
  async function attempt(work: () => Promise<unknown>) {
    setIsBusy(true);
    setProblems([]);
    await work().catch((error) => setProblems(remarksOf(error)));
    setIsBusy(false);
  }
  return { isBusy, problems, attempt };
}
