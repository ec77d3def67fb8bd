import type { ReactNode } from "react";
import { create } from "zustand";
import { answer, api, type Schemas } from "../api/client";

export const ROLES = ["viewer", "runner", "editor", "admin"] as const;
export type Role = (typeof ROLES)[number];

export const ROLE_MEANINGS: Record<Role, string> = {
  viewer: "Sees saved flows and the first 1,000 rows of a preview",
  runner: "Also tries values, runs flows and reaches all rows",
  editor: "Also changes, publishes and schedules flows",
  admin: "Also manages users and the server's switches",
};

const UNKNOWN: Schemas["Session"] = {
  is_team: false,
  user: null,
  needs_first_admin: false,
  downloads: false,
  python: false,
  limits: {},
};

/** Who is at the page, and what the server allows. It is known before any screen is drawn. */
export const useSession = create(() => UNKNOWN);

export async function readSession() {
  const [before, now] = [useSession.getState(), await answer(api.GET("/api/session"))];
  const isOther = JSON.stringify(before.user) !== JSON.stringify(now.user);
  // Nothing that one user or role was shown may stay for the next.
  if (before.user && isOther) location.reload();
  else if (JSON.stringify(before) !== JSON.stringify(now)) useSession.setState(now);
}

// A refusal is often the first sign that a session has ended, or that a role has changed.
api.use({
  onResponse({ response, schemaPath }) {
    const isRefused = response.status === 401 || response.status === 403;
    if (isRefused && useSession.getState().is_team && schemaPath !== "/api/session") {
      readSession().catch(() => undefined);
    }
  },
});

const reaches = (own: Role | undefined, role: Role) =>
  own !== undefined && ROLES.indexOf(own) >= ROLES.indexOf(role);

export const may = (role: Role) => reaches(useSession.getState().user?.role, role);
export const useMay = (role: Role) => useSession(({ user }) => reaches(user?.role, role));
export const useIsTeam = () => useSession((session) => session.is_team);

/** Shows its children only to those who have at least this role. */
export const Only = ({ to, children }: { to: Role; children: ReactNode }) =>
  useMay(to) ? children : null;
