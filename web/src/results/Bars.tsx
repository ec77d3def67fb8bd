import { memo } from "react";
import type { Schemas } from "../api/client";
import { plural } from "../words";
import classes from "./bars.module.css";

type Bar = Schemas["Bar"];

export function percent(part: number, whole: number): string {
  const share = (100 * part) / (whole || 1);
  if (part > 0 && share < 1) return "<1%";
  return part < whole && share > 99 ? ">99%" : `${Math.round(share)}%`;
}

export function Histogram({ bars, from }: { bars: Bar[]; from: string }) {
  const tallest = Math.max(...bars.map((bar) => bar.count), 1);
  return (
    <div className={classes.histogram}>
      {bars.map(({ label, count }) => (
        <i key={label} title={`${label}: ${plural(count, "row")}\nFrom ${from}`}>
          {count > 0 && <b style={{ height: `${(100 * count) / tallest}%` }} />}
        </i>
      ))}
    </div>
  );
}

interface SketchProps {
  sketch?: Schemas["Sketch"];
  from: string;
  isOld: boolean;
}

/** What a column's header shows of its values: a histogram, or the shares of the commonest. */
export const HeaderSketch = memo(function HeaderSketch({ sketch, from, isOld }: SketchProps) {
  if (!sketch?.rows) return <div className={classes.sketch} />;
  const { bars, rows, nulls } = sketch;
  const common = bars.filter((bar) => bar.count / rows >= 0.02 && bar.count > 1);
  const others = rows - nulls - common.reduce((sum, bar) => sum + bar.count, 0);
  const part = (label: string, count: number, rank: number | "other") => (
    <i
      key={rank}
      data-rank={rank}
      style={{ flexGrow: count }}
      title={`${label}: ${plural(count, "row")}, ${percent(count, rows)}\nFrom ${from}`}
    />
  );
  return (
    <div className={classes.sketch} aria-hidden data-sketch={isOld ? "old" : "current"}>
      {sketch.is_histogram && <Histogram bars={bars} from={from} />}
      {!sketch.is_histogram && nulls < rows && (
        <div className={classes.shares}>
          {common.map((bar, rank) => part(`“${bar.label.slice(0, 80)}”`, bar.count, rank))}
          {others > 0 &&
            part(common.length ? "Other values" : "No value is common", others, "other")}
        </div>
      )}
      {nulls > 0 && !isOld && (
        <span className={classes.nulls} title={`${plural(nulls, "null")}\nFrom ${from}`}>
          {percent(nulls, rows)} null
        </span>
      )}
    </div>
  );
});
