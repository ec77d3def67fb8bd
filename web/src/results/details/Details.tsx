import { Tabs } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { SettingsView } from "../../forms/SettingsView";
import { IconButton } from "../../shell/IconButton";
import { PendingList } from "../edits/PendingList";
import { usePending } from "../edits/pending";
import pane from "../pane.module.css";
import type { Side } from "../requests";
import { type DetailsTab, showDetails, useView } from "../view";
import classes from "./details.module.css";
import { Profiles } from "./Profiles";

export function Details({ node, main, canEdit }: { node: string; main: Side; canEdit: boolean }) {
  const tab = useView((state) =>
    state.details === "changes" && !canEdit ? "profile" : state.details,
  );
  const pending = usePending((state) => state.staged.length);
  if (!tab) return null;
  return (
    <aside className={classes.details} aria-label="Details">
      <Tabs
        unstyled
        keepMounted={false}
        value={tab}
        onChange={(next) => showDetails(next as DetailsTab)}
        className={classes.tabs}
      >
        <div className={pane.sideBar}>
          <div className={pane.tabs}>
            <Tabs.List aria-label="Details">
              <Tabs.Tab value="profile">Profile</Tabs.Tab>
              {canEdit && (
                <Tabs.Tab value="changes">
                  Pending changes {pending > 0 && <small>{pending}</small>}
                </Tabs.Tab>
              )}
              <Tabs.Tab value="settings">Settings</Tabs.Tab>
            </Tabs.List>
          </div>
          <span className={pane.gap} />
          <IconButton label="Close details" size="sm" onClick={() => showDetails(null)}>
            <IconX size={14} />
          </IconButton>
        </div>
        <Tabs.Panel value="profile" className={classes.panel} tabIndex={0}>
          <Profiles main={main} />
        </Tabs.Panel>
        <Tabs.Panel value="changes" className={classes.panel} tabIndex={0}>
          <PendingList />
        </Tabs.Panel>
        <Tabs.Panel value="settings" className={classes.panel} tabIndex={0}>
          <div className={classes.padded}>
            <SettingsView node={node} />
          </div>
        </Tabs.Panel>
      </Tabs>
    </aside>
  );
}
