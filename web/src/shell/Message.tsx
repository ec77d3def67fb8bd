import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";

interface Props {
  icon: Icon;
  title: string;
  children?: ReactNode;
  actions?: ReactNode;
  isError?: boolean;
}

/** Fills a pane that has nothing else to show. */
export function Message({ icon: Icon, title, children, actions, isError }: Props) {
  return (
    <div className="message" data-error={isError} role={isError ? "alert" : undefined}>
      <span className="message-icon">
        <Icon size={22} stroke={1.6} aria-hidden />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="message-actions">{actions}</div>}
    </div>
  );
}
