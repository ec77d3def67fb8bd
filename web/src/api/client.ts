import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export type Problem = Schemas["Problem"];

export const api = createClient<paths>();

/** The server refused a request, or could not be reached (status 0). */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }
}

type Reply<Data> = { data?: Data; error?: unknown; response: Response };

/** The client's types turn pairs into lists, so this turns them back. */
type Paired<Data> = Data extends Blob
  ? Data
  : Data extends object
    ? {
        [Key in keyof Data]: Key extends "span" | "position"
          ? Data[Key] extends number[] | null
            ? [number, number] | Extract<Data[Key], null>
            : Data[Key]
          : Paired<Data[Key]>;
      }
    : Data;

/** The data of a request, such as `await answer(api.GET("/api/home"))`. Throws an ApiError. */
export async function answer<Data>(request: Promise<Reply<Data>>): Promise<Paired<Data>> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    if (cause instanceof DOMException && cause.name === "AbortError") throw cause;
    throw new ApiError("The server does not answer. Is Prepline still running?", 0);
  });
  if (response.ok) return data as Paired<Data>;
  const failure = (error ?? {}) as Partial<Schemas["Failure"]>;
  const message = failure.message ?? `The server answered: ${response.statusText}.`;
  throw new ApiError(message, response.status, failure.problems);
}

export function socketAddress(path: string, query: Record<string, string>): string {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  return `${scheme}://${location.host}${path}?${new URLSearchParams(query)}`;
}
