import { Tabs } from "@mantine/core";
import { useState } from "react";
import { History } from "./History";
import type { Tab } from "./opened";
import { Schedules } from "./Schedules";
import { Versions } from "./Versions";

/** All that the server keeps about one flow. */
export function FlowTabs({ flow, tab = "runs", run }: { flow: string; tab?: Tab; run?: number }) {
  const [shown, setShown] = useState({ tab, run });
  return (
    <Tabs
      className="flow-tabs"
      keepMounted={false}
      value={shown.tab}
      onChange={(next) => setShown({ tab: next as Tab, run: undefined })}
    >
      <Tabs.List>
        <Tabs.Tab value="runs">Run history</Tabs.Tab>
        <Tabs.Tab value="versions">Versions</Tabs.Tab>
        <Tabs.Tab value="schedules">Schedules</Tabs.Tab>
      </Tabs.List>
      <Tabs.Panel value="runs">
        <History flow={flow} start={shown.run} />
      </Tabs.Panel>
      <Tabs.Panel value="versions">
        <Versions flow={flow} />
      </Tabs.Panel>
      <Tabs.Panel value="schedules">
        <Schedules flow={flow} onRun={(id) => setShown({ tab: "runs", run: id })} />
      </Tabs.Panel>
    </Tabs>
  );
}
