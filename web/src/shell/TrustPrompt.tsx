import { Button, Group, Modal, Stack } from "@mantine/core";
import { IconShieldLock } from "@tabler/icons-react";
import { useState } from "react";
import { ExpressionEditor } from "../forms/ExpressionEditor";
import { plural } from "../words";
import { trust, useUntrusted, useWatchForCode } from "./trust";
import { closeDialog, openDialog } from "./ui";

export function TrustBanner() {
  useWatchForCode();
  const count = useUntrusted(({ waiting }) => waiting.length);
  if (!count) return null;
  return (
    <section className="banner" aria-label="Untrusted code">
      <IconShieldLock size={16} aria-hidden />
      <span>
        The code of {plural(count, "Python node")} was not typed here. It does not run until you
        trust it.
      </span>
      <Button variant="default" onClick={() => openDialog({ kind: "trust" })}>
        Review the code
      </Button>
    </section>
  );
}

export function TrustDialog() {
  // What is on show stays as it is, so that nothing else is trusted in its place.
  const [shown] = useState(useUntrusted.getState().waiting);
  return (
    <Modal opened onClose={closeDialog} title="Trust this code?" size={760}>
      <Stack gap="md">
        <p className="trust-warning">
          Python code can do whatever you can on this computer: read, change or send any of your
          files. Trust it only if you know who wrote it, or understand what it does.
        </p>
        {shown.map(({ node, code }) => (
          <section key={node} className="trust-code">
            <h3>{node.split("/").join(" › ")}</h3>
            <ExpressionEditor label={`Code of ${node}`} language="python" value={code} />
          </section>
        ))}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" data-autofocus onClick={closeDialog}>
            Not now
          </Button>
          <Button onClick={() => trust(shown).then(closeDialog)}>Trust</Button>
        </Group>
      </Stack>
    </Modal>
  );
}
