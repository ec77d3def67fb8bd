import { IconCalendarTime, IconHistory, IconRocket, IconVersions } from "@tabler/icons-react";
import { openDialog } from "../shell/ui";
import { useSession } from "../team/session";

export type Tab = "runs" | "versions" | "schedules";

const isTeam = () => useSession.getState().is_team;
export const openProduction = (tab: Tab, run?: number) =>
  openDialog({ kind: "production", tab, run });

export const productionCommands = {
  publish: {
    label: "Publish…",
    icon: IconRocket,
    when: isTeam,
    run: () => openDialog({ kind: "publish" }),
  },
  history: {
    label: "Run history",
    icon: IconHistory,
    when: isTeam,
    needs: "viewer" as const,
    run: () => openProduction("runs"),
  },
  versions: {
    label: "Versions",
    icon: IconVersions,
    when: isTeam,
    needs: "viewer" as const,
    run: () => openProduction("versions"),
  },
  schedules: {
    label: "Schedules",
    icon: IconCalendarTime,
    when: isTeam,
    needs: "viewer" as const,
    run: () => openProduction("schedules"),
  },
};
