import { create } from "zustand";

export const ROLES = ["viewer", "runner", "editor", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** Who is at the page, and what the server allows. It is known before any screen is drawn. */
export const useSession = create(() => ({
  is_team: false,
  user: { name: "local", role: "admin" } as { name: string; role: Role } | null,
  downloads: true,
  python: true,
}));

const reaches = (own: Role | undefined, role: Role) =>
  own !== undefined && ROLES.indexOf(own) >= ROLES.indexOf(role);

export const may = (role: Role) => reaches(useSession.getState().user?.role, role);
export const useMay = (role: Role) => useSession(({ user }) => reaches(user?.role, role));
export const useIsTeam = () => useSession((session) => session.is_team);
