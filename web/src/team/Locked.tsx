import { IconLock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { type Role, useMay } from "./session";
import "./team.css";

/** Below this role, the controls inside can be read but not used. */
export function Locked({ below, children }: { below: Role; children: ReactNode }) {
  if (useMay(below)) return children;
  return (
    <fieldset disabled className="locked">
      {children}
    </fieldset>
  );
}

export function ReadOnlyMark() {
  return (
    <span className="saving" title="Changing a flow needs the editor role">
      <IconLock size={14} aria-hidden />
      Read only
    </span>
  );
}
