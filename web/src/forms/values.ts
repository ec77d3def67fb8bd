/** Settings as a flow file holds them, and the problems that belong to each. */

export type Value = string | null | Value[] | Settings;
export interface Settings {
  [key: string]: Value | undefined;
}

export interface Column {
  name: string;
  kind: string;
}

export interface Problem {
  message: string;
  setting?: string | null;
  span?: readonly number[] | null;
}

export const NO_PROBLEMS: Problem[] = [];

export function isMapping(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const asText = (value: Value | undefined) => (typeof value === "string" ? value : "");
export const asList = (value: Value | undefined) => (Array.isArray(value) ? value : []);
export const asTexts = (value: Value | undefined) => asList(value).map(asText);
export const asMapping = (value: Value | undefined): Settings => (isMapping(value) ? value : {});
export const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export function isBlank(value: Value | undefined): boolean {
  if (value === undefined || value === null || value === "") return true;
  return typeof value === "object" && Object.keys(value).length === 0;
}

/** The settings with these changes. A change to `undefined` takes the setting out. */
export function changed(settings: Settings, changes: Settings): Settings {
  const entries = Object.entries({ ...settings, ...changes });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function moved<Item>(items: Item[], from: number, to: number): Item[] {
  const rest = items.filter((_, index) => index !== from);
  return [...rest.slice(0, to), items[from] as Item, ...rest.slice(to)];
}

/** Hands each problem to the key that it is about. What is left is about the whole. */
export function shareOut(problems: Problem[], keys: string[]) {
  const byKey = new Map<string, Problem[]>();
  const rest: Problem[] = [];
  for (const problem of problems) {
    const setting = problem.setting ?? "";
    const owners = keys.filter((key) => setting === key || setting.startsWith(`${key}.`));
    // A column's name may hold a dot, so the longest key is the one meant.
    const key = owners.sort((a, b) => b.length - a.length)[0];
    if (key === undefined) rest.push(problem);
    else {
      const inner = { ...problem, setting: setting.slice(key.length + 1) };
      byKey.set(key, [...(byKey.get(key) ?? []), inner]);
    }
  }
  return { of: (key: string) => byKey.get(key) ?? NO_PROBLEMS, rest };
}

/** List items count from 1 in a problem's setting. */
export const numbersOf = (items: unknown[]) => items.map((_, index) => String(index + 1));
