import { create } from "zustand";
import { checkStatus, mayLeave } from "../store";

const flowInAddress = () => new URLSearchParams(location.search).get("flow") ?? "";
export const addressOf = (flow: string) => (flow ? `/?${new URLSearchParams({ flow })}` : "/");

/** The flow that the address names, or "" for the home page. */
export const useRoute = create(() => ({ flow: flowInAddress() }));

export async function navigate(flow: string) {
  if (!(await mayLeave())) return;
  await checkStatus({ save: true });
  history.pushState(null, "", addressOf(flow));
  useRoute.setState({ flow });
}

// The token is in a cookie by now, so it need not stay in the address or the history.
history.replaceState(null, "", addressOf(flowInAddress()));

addEventListener("popstate", async () => {
  if (await mayLeave()) useRoute.setState({ flow: flowInAddress() });
  else history.pushState(null, "", addressOf(useRoute.getState().flow));
});

/** The properties of a link that opens in this page, or in a new tab as any link does. */
export const linkTo = (flow: string) => ({
  href: addressOf(flow),
  onClick(event: React.MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    void navigate(flow);
  },
});
