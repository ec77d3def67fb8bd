import {
  IconAbc,
  IconBraces,
  IconBrackets,
  IconCalendar,
  IconCalendarTime,
  IconClock,
  IconDecimal,
  IconFile,
  IconFilter,
  IconHash,
  IconMathFunction,
  IconTilde,
  IconToggleLeft,
} from "@tabler/icons-react";
import "./forms.css";

const ICONS: Record<string, typeof IconAbc> = {
  text: IconAbc,
  integer: IconHash,
  number: IconHash,
  decimal: IconDecimal,
  float: IconTilde,
  boolean: IconToggleLeft,
  date: IconCalendar,
  time: IconClock,
  timestamp: IconCalendarTime,
  datetime: IconCalendarTime,
  list: IconBrackets,
  filter: IconFilter,
  expression: IconMathFunction,
  file: IconFile,
};

/** The sign of a column's or a variable's type. */
export function KindIcon({ kind, size = 15 }: { kind: string; size?: number }) {
  const Icon = ICONS[kind] ?? IconBraces;
  return <Icon size={size} stroke={1.7} className="form-kind" aria-hidden />;
}
