import { ActionIcon, type ActionIconProps, type ElementProps, Tooltip } from "@mantine/core";
import type { Ref } from "react";

interface Props extends ActionIconProps, ElementProps<"button", keyof ActionIconProps> {
  label: string;
  /** A shortcut, as it is shown. */
  keys?: string;
  ref?: Ref<HTMLButtonElement>;
}

export function IconButton({ label, keys, className = "", ...others }: Props) {
  return (
    <Tooltip label={keys ? `${label} (${keys})` : label}>
      <ActionIcon aria-label={label} className={`icon-button ${className}`} {...others} />
    </Tooltip>
  );
}
