import { useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconMoon, IconSun } from "@tabler/icons-react";
import { IconButton } from "./IconButton";

export function ThemeButton() {
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === "dark" ? "light" : "dark";
  return (
    <IconButton label={`Use the ${other} theme`} onClick={() => setColorScheme(other)}>
      {other === "dark" ? <IconMoon size={17} /> : <IconSun size={17} />}
    </IconButton>
  );
}
