import { Button, type ButtonProps, type ElementProps } from "@mantine/core";
import type { Icon as TablerIcon } from "@tabler/icons-react";
import classes from "./pane.module.css";

type Props = ButtonProps & ElementProps<"button", keyof ButtonProps> & { Icon: TablerIcon };

/** A quiet button of the pane's toolbar. In a narrow pane, only its icon shows. */
export function ToolButton({ Icon, ...props }: Props) {
  const classNames = { root: classes.tool, label: classes.toolLabel, section: classes.toolIcon };
  const icon = <Icon size={15} stroke={1.8} />;
  return (
    <Button
      variant="subtle"
      color="gray"
      size="compact-xs"
      leftSection={icon}
      title={typeof props.children === "string" ? props.children : undefined}
      {...props}
      classNames={classNames}
    />
  );
}
