import { create } from "zustand";
import { checkStatus, mayLeave } from "../store";

export type Place = Record<string, string>;

function routeInAddress() {
  const params = new URLSearchParams(location.search);
  const page = params.get("page") ?? "";
  return { page, params, flow: page ? "" : (params.get("flow") ?? "") };
}

const addressAt = (place: Place | URLSearchParams) =>
  `/?${new URLSearchParams(place)}`.replace(/\?$/, "");
const placeOf = (flow: string): Place => (flow ? { flow } : {});
export const addressOf = (flow: string) => addressAt(placeOf(flow));

// The token is in a cookie by now, so it need not stay in the address or the history.
const given = new URLSearchParams(location.search);
given.delete("token");
history.replaceState(null, "", addressAt(given) + location.hash);

/** What the address names: a flow to design, another page, or neither for the home page. */
export const useRoute = create(routeInAddress);

export async function go(place: Place, { replace = false } = {}) {
  if (!(await mayLeave())) return;
  await checkStatus({ save: true });
  history[replace ? "replaceState" : "pushState"](null, "", addressAt(place));
  useRoute.setState(routeInAddress());
}

export const navigate = (flow: string) => go(placeOf(flow));

addEventListener("popstate", async () => {
  if (await mayLeave()) useRoute.setState(routeInAddress());
  else history.pushState(null, "", addressAt(useRoute.getState().params));
});

/** The properties of a link that opens in this page, or in a new tab as any link does. */
export const linkAt = (place: Place) => ({
  href: addressAt(place),
  onClick(event: React.MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    void go(place);
  },
});

export const linkTo = (flow: string) => linkAt(placeOf(flow));
