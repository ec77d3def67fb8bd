import { Modal } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { matching, type Searchable } from "./matching";
import { closeDialog } from "./ui";

export interface Choice extends Searchable {
  icon: ReactNode;
  /** Shown at the right: a shortcut, or what kind of thing it is. */
  aside?: ReactNode;
  run: () => unknown;
}

const MOST_SHOWN = 80;
const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "nearest" });

/** A list to search and choose from, by keyboard or mouse. */
export function Picker({ label, choices }: { label: string; choices: Choice[] }) {
  const id = useId();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const found = matching(choices, query).slice(0, MOST_SHOWN);

  function choose(choice: Choice | undefined) {
    if (!choice) return;
    closeDialog();
    choice.run();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") choose(found[active]);
    else if (event.key === "ArrowDown") setActive((active + 1) % found.length || 0);
    else if (event.key === "ArrowUp") setActive((active + found.length - 1) % found.length || 0);
    else return;
    event.preventDefault();
  }

  return (
    <Modal.Root opened onClose={closeDialog} size={560} yOffset="12vh" radius="md">
      <Modal.Overlay backgroundOpacity={0.35} />
      <Modal.Content aria-label={label} className="picker">
        <label className="picker-search">
          <IconSearch size={17} aria-hidden />
          <input
            // biome-ignore lint/a11y/noAutofocus: keys typed straight after the shortcut belong here
            autoFocus
            data-autofocus
            role="combobox"
            aria-label={label}
            aria-expanded
            aria-controls={id}
            aria-activedescendant={found[active] && `${id}-${active}`}
            placeholder={label}
            value={query}
            onChange={(event) => {
              setQuery(event.currentTarget.value);
              setActive(0);
            }}
            onKeyDown={onKeyDown}
          />
        </label>
        <div id={id} role="listbox" aria-label="Matches" className="picker-list">
          {found.map((choice, index) => (
            <button
              type="button"
              key={`${choice.title}/${choice.summary}`}
              id={`${id}-${index}`}
              ref={(element) => void (index === active && reveal(element))}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onMouseMove={() => setActive(index)}
              onClick={() => choose(choice)}
            >
              {choice.icon}
              <span className="picker-title">{choice.title}</span>
              <span className="picker-summary">{choice.summary}</span>
              {choice.aside}
            </button>
          ))}
        </div>
        {!found.length && <p className="quiet">Nothing matches.</p>}
      </Modal.Content>
    </Modal.Root>
  );
}
