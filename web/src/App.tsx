import { IconPlugOff } from "@tabler/icons-react";
import { lazy, Suspense, useEffect, useState } from "react";
import { Pages } from "./home/Pages";
import { Boundary } from "./shell/Boundary";
import { FlowPage } from "./shell/FlowPage";
import { Message } from "./shell/Message";
import { useRoute } from "./shell/navigation";
import { readSession, useSession } from "./team/session";
import { messageOf } from "./words";
import "./shell/panels.css";
import "./shell/shell.css";

const MS_BETWEEN_CHECKS = 5000;
const Entrance = lazy(() => import("./team/Entrance"));
const firstReading = readSession().then(() => undefined, messageOf);

export function App() {
  const [outcome, setOutcome] = useState<{ error?: string }>();
  useEffect(() => void firstReading.then((error) => setOutcome({ error })), []);
  if (!outcome) return null;
  if (!outcome.error) {
    return (
      <Boundary>
        <Screen />
      </Boundary>
    );
  }
  return (
    <main className="whole-page">
      <Message icon={IconPlugOff} title="Prepline cannot start" isError>
        {outcome.error}
      </Message>
    </main>
  );
}

function Screen() {
  const { flow, page } = useRoute();
  const { user, is_team } = useSession();
  useEffect(() => {
    if (!is_team) return;
    // An admin may change a role or a switch at any time.
    const check = () => document.hidden || readSession().catch(() => undefined);
    const timer = setInterval(check, MS_BETWEEN_CHECKS);
    return () => clearInterval(timer);
  }, [is_team]);
  if (!user || (is_team && page === "welcome")) {
    return (
      <Suspense>
        <Entrance />
      </Suspense>
    );
  }
  return flow ? <FlowPage key={flow} path={flow} /> : <Pages />;
}
