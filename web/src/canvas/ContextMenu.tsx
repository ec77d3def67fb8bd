import { Menu } from "@mantine/core";
import { IconPencil } from "@tabler/icons-react";
import { type MouseEvent, useState } from "react";
import { CommandItem } from "../shell/CommandItem";
import { type Command, commands, isOffered } from "../shell/commands";
import { openDialog, type Placement, useShell } from "../shell/ui";
import { select, useDesigner } from "../store";
import { addNote, isDisabledByHand, pasteClipboard } from "./actions";
import { idOf, kindOf, nameOf, wireOf } from "./elements";
import { pointAt } from "./viewport";

interface Place {
  x: number;
  y: number;
  /** What was clicked, or null for the empty canvas. */
  id: string | null;
}

export function useContextMenu() {
  const [place, setPlace] = useState<Place | null>(null);

  async function open(event: MouseEvent) {
    const target = event.target as Element;
    if (!target.closest(".react-flow") || target.closest("input, textarea")) return;
    event.preventDefault();
    const { selection, selected } = useDesigner.getState();
    const id = target.closest(".react-flow__nodesselection")
      ? idOf("card", selected ?? "")
      : (target.closest(".react-flow__node, .react-flow__edge")?.getAttribute("data-id") ?? null);
    if (id) {
      const isCard = kindOf(id) === "card";
      const nodes = !isCard ? [] : selection.includes(nameOf(id)) ? selection : [nameOf(id)];
      if (!(await select(...nodes))) return;
      if (isCard && nameOf(id) !== useDesigner.getState().selected && (await select(nameOf(id)))) {
        await select(...nodes); // "this operator" is the one that was clicked
      }
      useShell.setState({ marks: isCard ? [] : [id] });
    }
    setPlace({ x: event.clientX, y: event.clientY, id });
  }

  return { place, open, close: () => setPlace(null) };
}

function sectionsFor({ x, y, id }: Place): Command[][] {
  const at = pointAt(x, y);
  const adding = (placement: Placement) => ({
    ...commands.add,
    run: () => openDialog({ kind: "operators", placement }),
  });
  if (!id) {
    return [
      [adding({ at }), commands.addFile, { ...commands.addNote, run: () => addNote(at) }],
      [{ ...commands.paste, run: () => pasteClipboard(at) }, commands.selectAll],
      [commands.arrange, commands.fit],
    ];
  }
  if (kindOf(id) === "wire") return [[adding({ onto: wireOf(id) }), commands.remove]];
  if (kindOf(id) === "card") {
    const label = isDisabledByHand(nameOf(id)) ? "Enable" : "Disable";
    return [
      [commands.runUpTo, commands.lineage],
      [commands.add, commands.rename, { ...commands.disable, label }],
      [commands.copy, commands.duplicate, commands.group, commands.remove],
    ];
  }
  // After the menu has given the focus back.
  const type = () => setTimeout(() => useShell.setState({ typingIn: id }), 50);
  const label = kindOf(id) === "frame" ? "Ungroup" : "Delete";
  return [
    [
      { label: "Edit the text", icon: IconPencil, run: type },
      { ...commands.remove, label },
    ],
  ];
}

export function ContextMenu({ place, onClose }: { place: Place; onClose: () => void }) {
  const sections = sectionsFor(place)
    .map((section) => section.filter(isOffered))
    .filter((section) => section.length);
  if (!sections.length) return null;
  return (
    <Menu
      key={`${place.x} ${place.y}`}
      opened
      onClose={onClose}
      position="right-start"
      offset={2}
      clickOutsideEvents={["pointerdown"]}
    >
      <Menu.Target>
        <button
          type="button"
          tabIndex={-1}
          aria-label="Actions"
          className="menu-anchor"
          style={{ left: place.x, top: place.y }}
        />
      </Menu.Target>
      <Menu.Dropdown>
        {sections.flatMap((section, index) => [
          index > 0 && <Menu.Divider key={`before ${section[0]?.label}`} />,
          ...section.map((command) => <CommandItem key={command.label} command={command} />),
        ])}
      </Menu.Dropdown>
    </Menu>
  );
}
