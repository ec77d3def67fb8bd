import { IconAlertCircle, IconInfoCircle } from "@tabler/icons-react";
import type { Problem } from "../api/client";
import { goTo } from "../canvas/viewport";
import { useWording } from "../forms/wording";

/** Problems or notices, each with a link to its node. */
export function ProblemList({
  problems,
  areNotices,
}: {
  problems: Problem[];
  areNotices?: boolean;
}) {
  const Icon = areNotices ? IconInfoCircle : IconAlertCircle;
  const worded = useWording();
  const distinct = new Map(
    problems.map((one) => [
      `${one.node}/${one.setting}/${one.message}`,
      { ...one, ...worded(one) },
    ]),
  );
  return (
    <ul
      className="problem-list"
      data-notices={areNotices}
      aria-label={areNotices ? "Notices" : "Problems"}
    >
      {[...distinct].map(([key, { node, place, message }]) => (
        <li key={key}>
          <Icon size={15} aria-hidden />
          <span>
            {node && (
              <button type="button" onClick={() => goTo(node)}>
                {node}
              </button>
            )}
            {place ? `${place}: ${message}` : message}
          </span>
        </li>
      ))}
    </ul>
  );
}
