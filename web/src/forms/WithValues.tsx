import { Control, type ControlProps } from "./Control";
import { useAsked } from "./host";
import type { Setting } from "./model";
import { useScope } from "./scope";

const MOST_COLUMNS_READ = 5;

/** A list or map that offers the values which these columns hold, such as misspellings to map. */
export function WithValues({ columns, ...props }: ControlProps & { columns: string[] }) {
  const { valuesOf } = useScope();
  const found = useAsked(JSON.stringify(columns), () =>
    Promise.all(columns.slice(0, MOST_COLUMNS_READ).map((name) => valuesOf?.("input", name) ?? [])),
  );
  const choices = [...new Set(found?.flat())].map((value) => ({ value, label: value }));
  const offering = (part: Setting | null) =>
    part && { ...part, choices, widget: "suggested" as const };
  const { setting } = props;
  const sides = setting.name && { name: offering(setting.name), item: offering(setting.item) };
  return <Control {...props} setting={{ ...setting, choices, ...sides }} />;
}
