import { notify, notifyError } from "../notify";
import { plural } from "../words";
import type { Shown } from "./answers";
import { readPage } from "./requests";

const MOST_ROWS = 100_000;
const MOST_CELLS = 1_000_000;

const quoted = (value: string | null) =>
  value && /["\t\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : (value ?? "");

/** Put cells on the clipboard as a spreadsheet would. Whole columns come with their names. */
export async function copyCells(shown: Shown, columns: string[], range: [number, number] | null) {
  const [first, last] = range ?? [0, shown.reach - 1];
  const limit = last - first + 1;
  if (limit > MOST_ROWS || limit * columns.length > MOST_CELLS) {
    const most = `${plural(MOST_ROWS, "row")} or ${plural(MOST_CELLS, "cell")}`;
    return notifyError(`At most ${most} can be copied. Select fewer, or use Download.`);
  }
  try {
    const { rows } = await readPage(shown.answer.key, {
      offset: first,
      limit,
      columns,
      in_full: true,
    });
    const lines = (range ? rows : [columns, ...rows]).map((row) => row.map(quoted).join("\t"));
    const isOneCell = range && limit * columns.length === 1;
    await navigator.clipboard.writeText(isOneCell ? (rows[0]?.[0] ?? "") : lines.join("\n"));
    if (!isOneCell) notify(`Copied ${plural(rows.length * columns.length, "cell")}.`);
  } catch (error) {
    notifyError(error);
  }
}
