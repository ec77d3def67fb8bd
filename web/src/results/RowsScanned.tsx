import { Group, NumberInput, Popover, Radio, Stack } from "@mantine/core";
import { IconChevronDown, IconScan } from "@tabler/icons-react";
import { useState } from "react";
import { edit, useDesigner } from "../store";
import { askAboutPending } from "./edits/pending";
import { ToolButton } from "./ToolButton";

const FIRST_LIMIT = 1000;
const WORDS: Record<string, string> = { inherit: "Inherit", auto: "Auto", all: "All rows" };
const inWords = (scan: string) => WORDS[scan] ?? `First ${Number(scan).toLocaleString("en-US")}`;

/** What a preview of this one node reads. */
export function RowsScanned({ node }: { node: string }) {
  const own = useDesigner((state) => String(state.data.nodes[node]?.scan ?? "inherit"));
  const ofFlow = useDesigner((state) => state.data.preview?.scan ?? "auto");
  const isLimit = !(own in WORDS);
  const [typed, setTyped] = useState<string | number | null>(null);
  const limit = typed ?? (isLimit ? own : FIRST_LIMIT);

  async function choose(scan: string) {
    const isToAllRows = (scan === "inherit" ? ofFlow : scan) === "all";
    if (scan === own || (isToAllRows && !(await askAboutPending()))) return;
    await edit({ op: "set_settings", node, settings: { scan: scan === "inherit" ? null : scan } });
  }

  async function takeLimit() {
    if (typed !== null && Number(typed) >= 1) await choose(String(typed));
    setTyped(null);
  }

  return (
    <Popover position="bottom-start" width={300} trapFocus returnFocus>
      <Popover.Target>
        <ToolButton Icon={IconScan} rightSection={<IconChevronDown size={12} />} data-wide>
          Rows scanned: {own === "inherit" ? inWords(ofFlow) : <b>{inWords(own)}</b>}
        </ToolButton>
      </Popover.Target>
      <Popover.Dropdown p="sm">
        <Radio.Group
          size="xs"
          label="Rows scanned for this node"
          value={isLimit ? "limit" : own}
          onChange={(choice) =>
            choose(choice === "limit" ? String(Number(limit) || FIRST_LIMIT) : choice)
          }
        >
          <Stack gap={10} mt={8}>
            <Radio
              value="inherit"
              label="Inherit"
              description={`As the flow: ${inWords(ofFlow)}`}
            />
            <Radio value="auto" label="Auto" description="A quick answer, then the exact one" />
            <Group justify="space-between" wrap="nowrap">
              <Radio value="limit" label="Limit" description="First rows of each source" />
              <NumberInput
                aria-label="Rows to scan"
                w={92}
                min={1}
                max={10 ** 12}
                hideControls
                allowDecimal={false}
                allowNegative={false}
                thousandSeparator=","
                value={limit}
                onValueChange={({ value }, { source }) => source === "event" && setTyped(value)}
                onBlur={takeLimit}
                onKeyDown={(event) => event.key === "Enter" && takeLimit()}
              />
            </Group>
            <Radio
              value="all"
              label="All rows"
              description="Wait for the exact answer; ignore samples"
            />
          </Stack>
        </Radio.Group>
      </Popover.Dropdown>
    </Popover>
  );
}
