import { Menu } from "@mantine/core";
import {
  IconArrowLeft,
  IconArrowRight,
  IconBinaryTree2,
  IconChartHistogram,
  IconCopy,
  IconFilterCheck,
  IconFilterX,
  IconPin,
  IconRouteAltLeft,
  IconRouteAltRight,
  IconSortAscending,
  IconSortDescending,
  IconTableOptions,
} from "@tabler/icons-react";
import { createPortal } from "react-dom";
import { showLineage } from "../../lineage/subject";
import type { Column } from "../../store";
import { may } from "../../team/session";
import { pinRows } from "../../tests/pinning";
import type { Side } from "../requests";
import { ToolButton } from "../ToolButton";
import { startTracing } from "../trace/state";
import { showDetails } from "../view";
import { KINDS } from "./kinds";
import { type Change, type ChangeOf, openEditor, stage, usePending } from "./pending";

const ICON = 15;

/** An item that stages its change, or with `asks`, opens it in the editor first. */
function ChangeItem(props: {
  change: Change;
  asks?: boolean;
  label?: string;
  Icon?: typeof IconCopy;
}) {
  const { change, asks, label = KINDS[change.kind].title, Icon = KINDS[change.kind].Icon } = props;
  return (
    <Menu.Item
      leftSection={<Icon size={ICON} />}
      onClick={() => (asks ? openEditor : stage)(change)}
    >
      {asks ? `${label}…` : label}
    </Menu.Item>
  );
}

export function EditMenu({ isDisabled }: { isDisabled: boolean }) {
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ToolButton Icon={IconTableOptions} data-wide disabled={isDisabled}>
          Edit table
        </ToolButton>
      </Menu.Target>
      <Menu.Dropdown>
        <ChangeItem asks change={{ kind: "insert", name: "", expression: "" }} />
        <ChangeItem asks change={{ kind: "filter", conditions: [] }} />
        <ChangeItem asks change={{ kind: "sort", by: [{ column: "" }] }} />
        <ChangeItem asks change={{ kind: "remove_nulls", columns: [] }} />
        <ChangeItem asks change={{ kind: "unique", columns: [] }} />
      </Menu.Dropdown>
    </Menu>
  );
}

export interface MenuSubject {
  /** The header or cell, which the menu must not cover. */
  at: DOMRect;
  column: Column;
  /** Every selected column, `column` included. */
  names: string[];
  /** For a cell, as against a header: its whole value. */
  cell?: { value: string | null };
}

interface Props extends MenuSubject {
  side: Side;
  reference: string;
  canEdit: boolean;
  /** The columns on show, in their order. */
  order: string[];
  onRename: () => void;
  onCopy: () => void;
  onClose: () => void;
}

export function GridMenu(props: Props) {
  const { at, column, cell, side, reference, canEdit, onClose } = props;
  return createPortal(
    <Menu
      opened
      position="bottom-start"
      offset={2}
      styles={{ item: { paddingBlock: 4 } }}
      returnFocus={false}
      onClose={onClose}
    >
      <Menu.Target>
        <button
          type="button"
          tabIndex={-1}
          aria-label={`Changes to ${column.name}`}
          style={{
            all: "unset",
            position: "fixed",
            left: at.x,
            top: at.y,
            width: 1,
            height: at.height,
          }}
        />
      </Menu.Target>
      <Menu.Dropdown miw={200}>
        {canEdit &&
          (cell ? <CellItems {...props} value={cell.value} /> : <ColumnItems {...props} />)}
        {canEdit && <Menu.Divider />}
        {cell && may("runner") && <RowItems side={side} />}
        <Menu.Item
          leftSection={<IconBinaryTree2 size={ICON} />}
          onClick={() => showLineage(reference, column.name)}
        >
          Show lineage
        </Menu.Item>
        <Menu.Item
          leftSection={<IconChartHistogram size={ICON} />}
          onClick={() => showDetails("profile")}
        >
          Profile
        </Menu.Item>
        {cell && (
          <Menu.Item leftSection={<IconCopy size={ICON} />} onClick={props.onCopy}>
            Copy
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>,
    document.body,
  );
}

function RowItems({ side }: { side: Side }) {
  return (
    <>
      <Menu.Item
        leftSection={<IconRouteAltLeft size={ICON} />}
        onClick={() => startTracing("back")}
      >
        Trace back to sources
      </Menu.Item>
      <Menu.Item
        leftSection={<IconRouteAltRight size={ICON} />}
        onClick={() => startTracing("forward")}
      >
        Trace forward to outputs
      </Menu.Item>
      {may("editor") && (
        <Menu.Item leftSection={<IconPin size={ICON} />} onClick={() => pinRows(side)}>
          Pin selected rows as test
        </Menu.Item>
      )}
      <Menu.Divider />
    </>
  );
}

function CellItems({ column, value }: { column: Column; value: string | null }) {
  const filter = (ifValue: string, ifNull: string): Change => {
    const test = value === null ? { operator: ifNull } : { operator: ifValue, value };
    return { kind: "filter", conditions: [{ column: column.name, ...test }] };
  };
  return (
    <>
      <ChangeItem
        label="Keep rows with this value"
        Icon={IconFilterCheck}
        change={filter("equals", "is_null")}
      />
      <ChangeItem
        label="Remove rows with this value"
        Icon={IconFilterX}
        change={filter("not_equals", "is_not_null")}
      />
    </>
  );
}

function ColumnItems({ column, names, order, onRename }: Props) {
  const { name } = column;
  const place = order.indexOf(name);
  const sorted = (descending: boolean) => names.map((other) => ({ column: other, descending }));
  const last = usePending((state) => state.staged.at(-1)?.change);
  const earlierKeys = last?.kind === "sort" ? last.by.filter((key) => key.column !== name) : [];
  const { Icon: RenameIcon } = KINDS.rename;
  return (
    <>
      <ChangeItem
        label="Sort ascending"
        Icon={IconSortAscending}
        change={{ kind: "sort", by: sorted(false) }}
      />
      <ChangeItem
        label="Sort descending"
        Icon={IconSortDescending}
        change={{ kind: "sort", by: sorted(true) }}
      />
      {earlierKeys.length > 0 && <ThenByItem by={[...earlierKeys, { column: name }]} />}
      <ChangeItem
        asks
        change={{ kind: "filter", conditions: [{ column: name, operator: "equals" }] }}
      />
      <ChangeItem change={{ kind: "remove_nulls", columns: names }} />
      <ChangeItem change={{ kind: "unique", columns: names }} />
      <Menu.Divider />
      {names.length === 1 && (
        <>
          <Menu.Item leftSection={<RenameIcon size={ICON} />} onClick={onRename}>
            Rename
          </Menu.Item>
          <ChangeItem
            asks
            change={{ kind: "type", column: name, to: column.kind === "text" ? "decimal" : "text" }}
          />
          {place > 0 && (
            <ChangeItem
              label="Move left"
              Icon={IconArrowLeft}
              change={{ kind: "move", column: name, before: order[place - 1] }}
            />
          )}
          {place < order.length - 1 && (
            <ChangeItem
              label="Move right"
              Icon={IconArrowRight}
              change={{ kind: "move", column: name, before: order[place + 2] }}
            />
          )}
        </>
      )}
      <ChangeItem asks change={{ kind: "insert", name: "", expression: "" }} />
      <ChangeItem change={{ kind: "hide", columns: names }} />
      <ChangeItem change={{ kind: "remove", columns: names }} />
    </>
  );
}

/** Adds a column to the sort that was staged last. */
function ThenByItem({ by }: Pick<ChangeOf<"sort">, "by">) {
  const { Icon } = KINDS.sort;
  const extend = () => {
    usePending.setState(({ staged }) => ({ staged: staged.slice(0, -1) }));
    stage({ kind: "sort", by });
  };
  return (
    <Menu.Item leftSection={<Icon size={ICON} />} onClick={extend}>
      Then sort by this
    </Menu.Item>
  );
}
