import icons from "virtual:operator-icons";
import { IconPuzzle } from "@tabler/icons-react";
import { useDesigner } from "../store";

export const useOperator = (type: string | undefined) =>
  useDesigner((state) => state.operators.find((operator) => operator.type === type));

export function OperatorIcon({ type, size = 16 }: { type: string; size?: number }) {
  const Icon = icons.get(useOperator(type)?.icon ?? "") ?? IconPuzzle;
  return <Icon size={size} stroke={1.7} aria-hidden />;
}
