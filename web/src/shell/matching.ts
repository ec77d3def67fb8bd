export interface Searchable {
  title: string;
  summary?: string;
}

/** Those that hold every word: first where the title starts with the text, last by the summary. */
export function matching<Item extends Searchable>(items: Item[], query: string): Item[] {
  const text = query.trim().toLowerCase();
  const holds = (where: string) => text.split(/\s+/).every((word) => where.includes(word));
  const rank = ({ title, summary = "" }: Item) => {
    const lower = title.toLowerCase();
    if (lower.startsWith(text)) return lower === text ? 0 : 1;
    return holds(lower) ? 2 : holds(`${lower} ${summary.toLowerCase()}`) ? 3 : -1;
  };
  return items.filter((item) => rank(item) >= 0).sort((a, b) => rank(a) - rank(b));
}
