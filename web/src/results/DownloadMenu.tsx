import { Button, Group, Menu, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconDownload, IconFileSpreadsheet, IconFileTypeCsv } from "@tabler/icons-react";
import { Fragment } from "react";
import type { Schemas } from "../api/client";
import { notify, notifyError } from "../notify";
import { may } from "../team/session";
import { plural } from "../words";
import { type Shown, useAnswers } from "./answers";
import { downloadRows, type Side } from "./requests";
import { ToolButton } from "./ToolButton";
import { useNodeView } from "./view";

const FORMATS = [
  { format: "csv", label: "CSV", Icon: IconFileTypeCsv },
  { format: "xlsx", label: "Excel", Icon: IconFileSpreadsheet },
] as const;

export function DownloadMenu({ side, node }: { side: Side; node: string }) {
  const shown = useAnswers((state) => (state[side].isStale ? undefined : state[side].shown));
  return (
    <Menu position="bottom-end" width={310}>
      <Menu.Target>
        <ToolButton Icon={IconDownload} data-wide disabled={!shown}>
          Download
        </ToolButton>
      </Menu.Target>
      <Menu.Dropdown>{shown && <Choices shown={shown} node={node} />}</Menu.Dropdown>
    </Menu>
  );
}

function Choices({ shown, node }: { shown: Shown; node: string }) {
  const [{ hidden }] = useNodeView(node);
  const { row_count, held } = shown.answer;
  const isHidden = new Set(hidden);
  const columns = shown.answer.columns
    .map(({ name }) => name)
    .filter((name) => !isHidden.has(name));
  const displayed = row_count === null ? shown.reach : held;
  const size = `${displayed < shown.reach ? "first " : ""}${plural(displayed, "row")}, ${plural(columns.length, "column")}`;
  const parts = [
    { name: "Displayed rows", size, wanted: { all_rows: false, columns } },
    {
      name: "All rows",
      size: row_count === null ? "computed now" : plural(row_count, "row"),
      wanted: { all_rows: true },
    },
  ].filter(({ wanted }) => !wanted.all_rows || may("runner"));
  return (
    <>
      {parts.map(({ name, size, wanted }) => (
        <Fragment key={name}>
          <Menu.Label>
            {name}: {size}
          </Menu.Label>
          {FORMATS.map(({ format, label, Icon }) => (
            <Menu.Item
              key={format}
              aria-label={`${name} as ${label}`}
              disabled={wanted.columns?.length === 0}
              leftSection={<Icon size={15} />}
              onClick={() => save(shown, { ...wanted, format })}
            >
              {label}
            </Menu.Item>
          ))}
        </Fragment>
      ))}
      <Menu.Divider />
      <Menu.Label fw={400}>
        In CSV, text that a spreadsheet would run as a formula gets a leading ' mark. Numbers never
        do.
      </Menu.Label>
    </>
  );
}

async function save({ answer, question }: Shown, wanted: Schemas["DownloadWanted"]) {
  const name = `${question.reference}.${wanted.format}`;
  const stop = new AbortController();
  const waiting = notifications.show({
    loading: true,
    autoClose: false,
    withCloseButton: false,
    message: (
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm">Preparing {name}</Text>
        <Button variant="default" size="compact-xs" onClick={() => stop.abort()}>
          Cancel
        </Button>
      </Group>
    ),
  });
  try {
    const { file, summary } = await downloadRows(answer.key, wanted, stop.signal);
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    notify(summary, name);
  } catch (error) {
    if (!stop.signal.aborted) notifyError(error);
  } finally {
    notifications.hide(waiting);
  }
}
