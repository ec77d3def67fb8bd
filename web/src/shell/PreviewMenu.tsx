import { Button, Divider, Group, NumberInput, Popover, Radio } from "@mantine/core";
import { IconChevronDown, IconEye } from "@tabler/icons-react";
import { useState } from "react";
import { edit, useDesigner } from "../store";
import { plural } from "../words";
import { commands, setScan } from "./commands";

const USUAL_ROWS = 1000;

export function PreviewMenu() {
  const scan = useDesigner((state) => String(state.data.preview?.scan ?? "auto"));
  const [isOpen, setIsOpen] = useState(false);
  const limit = /^\d+$/.test(scan) ? Number(scan) : null;
  const shown = limit ? `First ${plural(limit, "row")}` : scan === "all" ? "All rows" : "Auto";
  return (
    <Popover
      opened={isOpen}
      onChange={setIsOpen}
      position="bottom-end"
      width={320}
      trapFocus
      returnFocus
    >
      <Popover.Target>
        <Button
          variant="default"
          leftSection={<IconEye size={15} aria-hidden />}
          rightSection={<IconChevronDown size={14} aria-hidden />}
          onClick={() => setIsOpen(!isOpen)}
        >
          Preview: {shown}
        </Button>
      </Popover.Target>
      <Popover.Dropdown className="scan-menu">
        <ScanChoices mode={limit ? "first" : scan} limit={limit} close={() => setIsOpen(false)} />
      </Popover.Dropdown>
    </Popover>
  );
}

function ScanChoices({
  mode,
  limit,
  close,
}: {
  mode: string;
  limit: number | null;
  close(): void;
}) {
  const overrides = useDesigner(
    (state) =>
      Object.values(state.data.nodes).filter(({ scan }) => scan && scan !== "inherit").length,
  );
  const [typed, setTyped] = useState<number | string>(limit ?? USUAL_ROWS);
  const choice = (value: string, scan: Parameters<typeof setScan>[0]) => ({
    name: "scan",
    checked: mode === value,
    "data-autofocus": mode === value || undefined,
    onChange: () => setScan(scan),
  });
  return (
    <>
      <p className="quiet">What previews read. Runs read everything.</p>
      <Radio
        label="Auto"
        description="Real rows at once, then the exact answer"
        {...choice("auto", "auto")}
      />
      <Radio
        label="First N rows"
        description="Of each source, so joins and totals may be partial"
        {...choice("first", Number(typed) || USUAL_ROWS)}
      />
      {mode === "first" && (
        <NumberInput
          aria-label="Number of rows"
          value={typed}
          min={1}
          max={1e15}
          step={USUAL_ROWS}
          allowDecimal={false}
          allowNegative={false}
          thousandSeparator=","
          onChange={(rows) => {
            setTyped(rows);
            if (Number(rows) >= 1)
              void edit({ op: "set_scan", scan: Number(rows) }, { merge: "scan" });
          }}
        />
      )}
      <Radio
        label="All rows"
        description="Exact, however long it takes"
        {...choice("all", "all")}
      />
      <Divider />
      {overrides > 0 && (
        <p className="quiet">
          {plural(overrides, "node")} {overrides === 1 ? "has its own setting" : "have their own"}.
        </p>
      )}
      <Group gap={6} grow preventGrowOverflow={false} wrap="nowrap">
        <Button
          variant="default"
          px={8}
          disabled={!overrides}
          onClick={() => edit({ op: "clear_scans" })}
        >
          Apply to all operators
        </Button>
        <Button
          variant="default"
          px={8}
          onClick={() => {
            close();
            commands.samples.run();
          }}
        >
          {commands.samples.label}
        </Button>
      </Group>
    </>
  );
}
