import type { Schemas } from "../api/client";

/**
 * An object whose keys keep this order, in Object.keys and in JSON, even those like "2024".
 * Spreading it loses the order, so build every changed mapping of columns with this.
 */
export function mapping<Value>(entries: [string, Value][]): Record<string, Value> {
  const keys = [...new Set(entries.map(([key]) => key))];
  return new Proxy(Object.freeze(Object.fromEntries(entries)), { ownKeys: () => keys });
}

type Tree = Record<string | number, unknown>;

export function restoreKeyOrders(data: Tree, orders: Schemas["KeyOrder"][]) {
  for (const { path, keys } of orders.toReversed()) {
    const last = path.at(-1);
    if (last === undefined) continue;
    const holder = path.slice(0, -1).reduce<Tree>((tree, key) => tree[key] as Tree, data);
    const unordered = holder[last] as Tree;
    holder[last] = mapping(keys.map((key) => [key, unordered[key]]));
  }
}

/** `next`, but with the very objects of `previous` where they are equal, so that less is redrawn. */
export function sharing<Value>(previous: Record<string, Value>, next: [string, Value][]) {
  const entries = next.map(([key, value]): [string, Value] => [key, kept(previous[key], value)]);
  const keys = Object.keys(previous);
  const isSame = keys.length === entries.length && entries.every(([k, v]) => previous[k] === v);
  return isSame ? previous : Object.fromEntries(entries);
}

export function kept<Value>(previous: Value | undefined, next: Value): Value {
  return previous !== undefined && JSON.stringify(previous) === JSON.stringify(next)
    ? previous
    : next;
}
