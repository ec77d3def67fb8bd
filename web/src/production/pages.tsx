import { type ComponentType, lazy } from "react";
import type { Role } from "../team/session";

export const PAGES: { name: string; title?: string; role: Role; Page: ComponentType }[] = [
  {
    name: "published",
    title: "Published",
    role: "viewer",
    Page: lazy(() => import("./PublishedPage")),
  },
  { name: "runs", title: "Runs", role: "viewer", Page: lazy(() => import("./RunsPage")) },
  { name: "run", role: "runner", Page: lazy(() => import("./RunFormPage")) },
];
