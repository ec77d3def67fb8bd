import { Button, Group, Modal, MultiSelect, Select, Stack } from "@mantine/core";
import { type Edit, edit, joinPort, useDesigner } from "../store";
import { spoken } from "../words";
import { closeDialog } from "./ui";

/** Wiring without a mouse. */
export function InputsDialog({ node }: { node: string }) {
  const cards = useDesigner((state) => state.cards);
  const card = cards[node];
  const ports = Object.values(cards)
    .filter((other) => other !== card)
    .flatMap((other) => other.ports.map((port) => joinPort(other.name, port)));

  return (
    <Modal opened onClose={closeDialog} title={`Inputs of ${node}`} size={420} yOffset="18vh">
      <Stack gap="sm">
        {card?.slots.map(({ name: slot, takes_many }, index) => {
          const wired = card.inputs.filter((wire) => wire.slot === slot).map((wire) => wire.source);
          const those = (op: "connect" | "disconnect", sources: string[], but: string[]): Edit[] =>
            sources
              .filter((one) => !but.includes(one))
              .map((source) => ({ op, source, node, slot }));
          const rewire = (sources: string[]) =>
            edit([...those("disconnect", wired, sources), ...those("connect", sources, wired)]);
          const field = {
            label: spoken(slot),
            data: ports,
            searchable: true,
            selectFirstOptionOnChange: true,
            placeholder: "Choose a node",
            "data-autofocus": index === 0 || undefined,
          };
          return takes_many ? (
            <MultiSelect key={slot} {...field} value={wired} onChange={rewire} />
          ) : (
            <Select
              key={slot}
              {...field}
              value={wired[0] ?? null}
              onChange={(one) => rewire(one ? [one] : [])}
            />
          );
        })}
        <Group justify="flex-end">
          <Button onClick={closeDialog}>Done</Button>
        </Group>
      </Stack>
    </Modal>
  );
}
