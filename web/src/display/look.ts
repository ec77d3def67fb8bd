import type { Config } from "vega-lite";

const SERIES = {
  light: "#4263eb #f08c00 #0ca678 #d6336c #7048e8 #1098ad #74b816 #a15c38 #e599f7 #868e96",
  dark: "#748ffc #ffa94d #38d9a9 #f783ac #b197fc #3bc9db #a9e34b #c98d6b #eebefa #adb5bd",
};

// By default only January names its year, and that label may be dropped for lack of room.
const [MONTH, DAY] = ["%b %Y", "%-d %b %Y"];
const DATES = { year: "%Y", quarter: MONTH, month: MONTH, week: DAY, date: DAY, hours: "%H:%M" };

/** The page's colours and type, as Vega-Lite takes them. */
export function chartLook(within: Element, scheme: "light" | "dark"): Config {
  const style = getComputedStyle(within);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const words = {
    labelColor: colour("text-dimmed"),
    labelFontSize: 11,
    titleColor: colour("text"),
    titleFontSize: 12,
    titleFontWeight: 500 as const,
    titlePadding: 8,
  };
  return {
    font: style.fontFamily,
    background: colour("surface"),
    padding: { top: 16, right: 36, bottom: 10, left: 14 },
    scale: { barBandPaddingInner: 0.3 },
    view: { stroke: null },
    mark: { color: colour("accent") },
    arc: { stroke: colour("surface") },
    area: { fillOpacity: 0.75 },
    text: { color: colour("text") },
    rule: { color: colour("text-dimmed") },
    tick: { color: colour("text"), opacity: 1, thickness: 2 },
    title: { color: colour("text-dimmed"), fontSize: 14, fontWeight: 500, orient: "bottom" },
    axis: {
      ...words,
      domainColor: colour("line-strong"),
      gridColor: colour("line"),
      ticks: false,
      labelPadding: 6,
      labelSeparation: 8,
    },
    axisTemporal: { grid: false, format: DATES },
    axisY: { domain: false },
    legend: words,
    range: {
      category: SERIES[scheme].split(" "),
      heatmap: [colour("accent-tint"), colour("accent-text")],
    },
  };
}
