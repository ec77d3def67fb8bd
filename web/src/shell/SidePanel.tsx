import { Autocomplete, Stack, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { SettingsPanel } from "../forms/SettingsPanel";
import { LineagePanel } from "../lineage/LineagePanel";
import { edit, useDesigner } from "../store";
import { Locked } from "../team/Locked";
import { VariablesPanel } from "../variables/VariablesPanel";
import { capitalised, messageOf, plural } from "../words";
import { Boundary } from "./Boundary";
import { ProblemList } from "./ProblemList";

export function SidePanel() {
  const shown = useDesigner(({ side, selected }) =>
    side === "settings" && !selected ? "Flow" : capitalised(side),
  );
  return (
    <aside className="side-panel" aria-label={shown}>
      <Boundary key={shown}>
        {shown === "Variables" && <VariablesPanel />}
        {shown === "Settings" && (
          <Locked below="editor">
            <SettingsPanel />
          </Locked>
        )}
        {shown === "Lineage" && <LineagePanel />}
        {shown === "Flow" && <FlowPanel />}
      </Boundary>
    </aside>
  );
}

const TIME_ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];

function FlowPanel() {
  const path = useDesigner((state) => state.path);
  const nodes = useDesigner((state) => Object.keys(state.cards).length);
  const problems = useDesigner(
    useShallow((state) => [
      ...state.problems,
      ...Object.values(state.states).flatMap((node) => node.problems),
    ]),
  );
  const zone = useFlowSetting("time_zone");
  return (
    <Stack gap="sm" className="flow-panel">
      <div>
        <h2>This flow</h2>
        <p className="quiet">
          {path} · {plural(nodes, "node")}
        </p>
      </div>
      {problems.length > 0 && <ProblemList problems={problems} />}
      <Locked below="editor">
        <TextInput label="Name" {...useFlowSetting("name").field} />
        <Textarea
          label="Description"
          placeholder="What it is for"
          autosize
          minRows={2}
          {...useFlowSetting("description").field}
        />
        <Autocomplete
          label="Time zone"
          placeholder="UTC"
          data={TIME_ZONES}
          limit={50}
          {...zone.field}
          onChange={zone.setTyped}
          onOptionSubmit={zone.commit}
        />
      </Locked>
    </Stack>
  );
}

/** A setting of the flow itself, which is sent when its field is left. */
function useFlowSetting(key: "name" | "description" | "time_zone") {
  const saved = useDesigner((state) => String(state.data[key] ?? ""));
  const [typed, setTyped] = useState<string>();
  const [error, setError] = useState<string>();

  async function commit(text: string | undefined) {
    if (text === undefined) return;
    setError(undefined);
    const onError = (refusal: { problems: { message: string }[] }) =>
      setError(messageOf(refusal.problems[0]?.message ?? refusal));
    if (await edit({ op: "set_flow", settings: { [key]: text } }, { onError })) {
      setTyped((now) => (now === text ? undefined : now));
    }
  }

  const field = {
    value: typed ?? saved,
    error,
    onChange: (event: { currentTarget: { value: string } }) => setTyped(event.currentTarget.value),
    onBlur: () => commit(typed),
    onKeyDown: ({ key: pressed }: { key: string }) =>
      pressed === "Enter" && key === "name" && commit(typed),
  };
  return { field, setTyped, commit };
}
