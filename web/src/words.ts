// Made once: toLocaleString is slow enough to show in a table of histograms.
const counting = new Intl.NumberFormat("en-US");

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const plural = (count: number, noun: string) =>
  `${counting.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A name such as `left_unmatched` in plain words. */
export const spoken = (name: string) => capitalised(name.replaceAll("_", " "));

export const messageOf = (error: unknown) =>
  capitalised(error instanceof Error ? error.message : String(error));
