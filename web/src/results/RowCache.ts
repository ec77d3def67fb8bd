import { notifyError } from "../notify";
import type { Value } from "./grid/model";
import { type Answer, readPage } from "./requests";

// An answer comes with its first tile, so these are the sizes that the server uses for that.
const [TILE_ROWS, TILE_COLUMNS] = [100, 40];
const MOST_TILES = 150;
const ROWS_AHEAD = 40;
/** Rows that only pass by while the scrollbar is dragged are not asked for. */
const MS_AT_REST = 25;

type Tile = (string | null)[][];
const tileAt = (row: number, index: number) =>
  `${Math.floor(row / TILE_ROWS)} ${Math.floor(index / TILE_COLUMNS)}`;

/** The values of one answer, fetched in tiles as they come into view. */
export class RowCache {
  version = 0;
  /** Another object whenever more of the first rows have come. */
  firstRows = {};
  private readonly tiles = new Map<string, Tile>();
  private readonly loading = new Map<string, AbortController>();
  private readonly listeners = new Set<() => void>();
  private timer?: ReturnType<typeof setTimeout>;
  private isClosed = false;

  constructor(private readonly answer: Answer) {
    this.tiles.set(tileAt(0, 0), answer.first_rows);
  }

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  valueAt = (row: number, index: number): Value =>
    this.tiles.get(tileAt(row, index))?.[row % TILE_ROWS]?.[index % TILE_COLUMNS];

  /** Fetch what these rows and columns lack, and give up on any others. */
  want(firstRow: number, endRow: number, indexes: number[]) {
    const rows = [firstRow, (firstRow + endRow) / 2, endRow + ROWS_AHEAD];
    const wanted = new Set(rows.flatMap((row) => indexes.map((index) => tileAt(row, index))));
    for (const [tile, request] of this.loading) if (!wanted.has(tile)) request.abort();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const tile of wanted) void this.load(tile);
    }, MS_AT_REST);
  }

  /** Its rows are out of date, so no more of them are worth computing. */
  close() {
    this.isClosed = true;
    for (const request of this.loading.values()) request.abort();
  }

  private async load(tile: string) {
    const isOnItsWay = this.loading.get(tile)?.signal.aborted === false;
    if (this.isClosed || isOnItsWay || this.tiles.has(tile)) return;
    const [down = 0, across = 0] = tile.split(" ").map(Number);
    const columns = this.answer.columns.slice(across * TILE_COLUMNS, (across + 1) * TILE_COLUMNS);
    const body = {
      offset: down * TILE_ROWS,
      limit: TILE_ROWS,
      columns: columns.map((c) => c.name),
    };
    const request = new AbortController();
    this.loading.set(tile, request);
    try {
      this.tiles.set(tile, (await readPage(this.answer.key, body, request.signal)).rows);
    } catch (error) {
      if (!request.signal.aborted) notifyError(error);
      return;
    } finally {
      if (this.loading.get(tile) === request) this.loading.delete(tile);
    }
    for (const old of [...this.tiles.keys()].slice(1, -MOST_TILES)) this.tiles.delete(old);
    if (down === 0) this.firstRows = {};
    this.version++;
    for (const listener of this.listeners) listener();
  }
}
