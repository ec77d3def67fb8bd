import { Button, Checkbox, Group, Popover, Text, TextInput } from "@mantine/core";
import { IconColumns3, IconSearch } from "@tabler/icons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef, useState } from "react";
import { KindIcon } from "../forms/KindIcon";
import type { Column } from "../store";
import { useAnswers } from "./answers";
import classes from "./chooser.module.css";
import { unhide, usePending } from "./edits/pending";
import pane from "./pane.module.css";
import type { Side } from "./requests";
import { ToolButton } from "./ToolButton";
import { useNodeView } from "./view";

const ITEM_HEIGHT = 26;

export function ColumnChooser({ side, node }: { side: Side; node: string }) {
  const columns = useAnswers((state) => state[side].shown?.answer.columns);
  const [{ hidden }] = useNodeView(node);
  const isHidden = new Set(hidden);
  const count = columns?.filter(({ name }) => !isHidden.has(name)).length ?? 0;
  return (
    <Popover position="bottom-end" width={280} trapFocus returnFocus>
      <Popover.Target>
        <ToolButton Icon={IconColumns3} disabled={!columns}>
          {columns && count < columns.length ? `Columns ${count} of ${columns.length}` : "Columns"}
        </ToolButton>
      </Popover.Target>
      <Popover.Dropdown p="xs">
        <Choices columns={columns ?? []} node={node} />
      </Popover.Dropdown>
    </Popover>
  );
}

function Choices({ columns, node }: { columns: Column[]; node: string }) {
  const [{ hidden }, setView] = useNodeView(node);
  const [filter, setFilter] = useState("");
  const staged = usePending((state) => state.staged);
  const hiddenByChanges = staged.flatMap(({ change, columns: before }) =>
    change.kind === "hide" ? before.filter(({ name }) => change.columns.includes(name)) : [],
  );
  const listed = [...columns, ...hiddenByChanges].filter(({ name }) =>
    name.toLowerCase().includes(filter.toLowerCase()),
  );
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: listed.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ITEM_HEIGHT,
    overscan: 8,
  });
  const isHidden = new Set([...hidden, ...hiddenByChanges.map(({ name }) => name)]);

  function show(chosen: Column[], isShown: boolean) {
    const names = new Set(chosen.map(({ name }) => name));
    const others = hidden.filter((name) => !names.has(name));
    setView({ hidden: isShown ? others : [...others, ...names] });
    for (const { name } of hiddenByChanges) if (isShown && names.has(name)) unhide(name);
  }

  return (
    <>
      <TextInput
        aria-label="Find a column"
        placeholder="Find a column"
        leftSection={<IconSearch size={14} />}
        value={filter}
        onChange={(event) => setFilter(event.currentTarget.value)}
      />
      <div ref={scroller} className={classes.choices}>
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const column = listed[index] as Column;
            return (
              <Checkbox
                key={index}
                className={classes.choice}
                style={{ top: start }}
                checked={!isHidden.has(column.name)}
                onChange={(event) => show([column], event.currentTarget.checked)}
                label={
                  <>
                    <KindIcon kind={column.kind} />
                    <span>{column.name}</span>
                    {hiddenByChanges.includes(column) && <small>pending</small>}
                  </>
                }
              />
            );
          })}
        </div>
        {!listed.length && <p className={pane.quiet}>No column has this name.</p>}
      </div>
      <Group gap={2}>
        <Text size="xs" c="dimmed" mr="auto">
          Only for this view
        </Text>
        <Button variant="subtle" size="compact-xs" onClick={() => show(listed, true)}>
          Show all
        </Button>
        <Button variant="subtle" size="compact-xs" onClick={() => show(listed, false)}>
          Hide all
        </Button>
      </Group>
    </>
  );
}
