import { Button, Stack, TextInput } from "@mantine/core";
import { useDocumentTitle, useInputState } from "@mantine/hooks";
import type { ReactNode } from "react";
import { answer, api } from "../api/client";
import logo from "../logo.svg";
import { useRoute } from "../shell/navigation";
import { Password, Trouble } from "./parts";
import { readSession, useSession } from "./session";
import { useAction, useListing } from "./useAction";

const codeInAddress = () => location.hash.slice(1);
/** Replaces the address, so that the history keeps no code. */
const enter = () => location.replace("/");

/** The screens of someone who is not signed in. */
export default function Entrance() {
  const page = useRoute((route) => route.page);
  const needsFirstAdmin = useSession((session) => session.needs_first_admin);
  if (page === "welcome") return <Welcome />;
  return needsFirstAdmin && codeInAddress() ? <FirstAdmin /> : <SignIn />;
}

function Card({ title, children }: { title: string; children: ReactNode }) {
  useDocumentTitle(`${title} · Prepline`);
  return (
    <main className="entrance">
      <div>
        <img src={logo} alt="" width={36} height={36} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

interface FormProps {
  action: string;
  act: () => Promise<unknown>;
  children: ReactNode;
}

function Form({ action, act, children }: FormProps) {
  const { submit, isBusy, error } = useAction(act);
  return (
    <form onSubmit={submit}>
      <Stack gap="sm">
        {children}
        <Trouble>{error}</Trouble>
        <Button type="submit" size="sm" mt={4} loading={isBusy}>
          {action}
        </Button>
      </Stack>
    </form>
  );
}

const NAME = {
  label: "Name",
  size: "sm",
  required: true,
  withAsterisk: false,
  autoComplete: "username",
  autoCapitalize: "none",
  spellCheck: false,
};

function SignIn() {
  const needsFirstAdmin = useSession((session) => session.needs_first_admin);
  const [name, setName] = useInputState("");
  const [password, setPassword] = useInputState("");
  async function signIn() {
    await answer(api.POST("/api/session", { body: { name, password } }));
    await readSession();
  }
  return (
    <Card title="Sign in">
      <Form action="Sign in" act={signIn}>
        <TextInput {...NAME} autoFocus value={name} onChange={setName} />
        <Password label="Password" value={password} onChange={setPassword} />
      </Form>
      <p className="quiet">
        {needsFirstAdmin
          ? "This server has no admin yet. To make one, open the address that it printed when it started."
          : "Forgot your password? An admin can give you a link for a new one."}
      </p>
    </Card>
  );
}

function FirstAdmin() {
  const [name, setName] = useInputState("");
  const [password, setPassword] = useInputState("");
  const body = { code: codeInAddress(), name, password };
  return (
    <Card title="Set up this server">
      <p>Make the first admin. You can then invite your team.</p>
      <Form
        action="Create the admin"
        act={() => answer(api.POST("/api/session/first-admin", { body })).then(enter)}
      >
        <TextInput {...NAME} autoFocus value={name} onChange={setName} />
        <Password isNew label="Password" value={password} onChange={setPassword} />
      </Form>
    </Card>
  );
}

const readLink = () => answer(api.POST("/api/session/link", { body: { code: codeInAddress() } }));

function Welcome() {
  const { found, error } = useListing(readLink);
  const [password, setPassword] = useInputState("");
  const body = { code: codeInAddress(), password };
  if (error) {
    return (
      <Card title="This link does not work">
        <p role="alert">{error}</p>
        <Button component="a" href="/" size="sm" variant="default">
          Go to Prepline
        </Button>
      </Card>
    );
  }
  if (!found) return null;
  return (
    <Card title="Choose a password">
      <Form
        action="Save and sign in"
        act={() => answer(api.POST("/api/session/password", { body })).then(enter)}
      >
        <TextInput {...NAME} readOnly variant="filled" value={found.name} />
        <Password isNew autoFocus label="Password" value={password} onChange={setPassword} />
      </Form>
    </Card>
  );
}
