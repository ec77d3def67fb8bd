import { Button, Select, Stack, TextInput } from "@mantine/core";
import { useDocumentTitle, useInputState } from "@mantine/hooks";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { notify } from "../notify";
import { capitalised } from "../words";
import { Password, Question, RoleSelect, Secret, Section, shownTime, Trouble } from "./parts";
import { may, type Role, useSession } from "./session";
import { useAction, useListing } from "./useAction";

const LIFETIMES = [
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
  { value: "never", label: "Never" },
];

export default function AccountPage() {
  const user = useSession((session) => session.user);
  useDocumentTitle("Account · Prepline");
  return (
    <main>
      <div className="home-heading">
        <div>
          <h1>Account</h1>
          <p className="quiet">
            {user?.name} · {capitalised(user?.role ?? "")}
          </p>
        </div>
      </div>
      <Tokens />
      <PasswordChange name={user?.name} />
    </main>
  );
}

const listTokens = () => answer(api.GET("/api/account/tokens"));

function Tokens() {
  const { found, error, refresh } = useListing(listTokens);
  const [dialog, setDialog] = useState<"new" | { secret: string } | { revoke: Schemas["Key"] }>();
  const close = () => setDialog(undefined);
  async function revoke({ id }: Schemas["Key"]) {
    await answer(api.DELETE("/api/account/tokens/{id}", { params: { path: { id } } }));
    await refresh().then(close);
  }
  return (
    <Section
      title="API tokens"
      about={
        <>
          A token lets a script act in your name. The{" "}
          <a href="/api/openapi.json">OpenAPI description</a> lists what it can ask for.
        </>
      }
      action={
        <Button leftSection={<IconPlus size={14} aria-hidden />} onClick={() => setDialog("new")}>
          New token
        </Button>
      }
    >
      <Trouble>{error}</Trouble>
      {found?.length === 0 && <p className="team-empty">You have no tokens.</p>}
      {Boolean(found?.length) && (
        <table>
          <thead>
            <tr>
              {["Used for", "Role", "Last used", "Expires"].map((title) => (
                <th key={title}>{title}</th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            {found?.map((token) => (
              <tr key={token.id}>
                <th scope="row">{token.label}</th>
                <td>{capitalised(token.role ?? "")}</td>
                <td>{shownTime(token.last_used)}</td>
                <td>
                  {token.expires && new Date(token.expires) < new Date()
                    ? "Expired"
                    : shownTime(token.expires)}
                </td>
                <td>
                  <Button
                    variant="default"
                    aria-label={`Revoke ${token.label}`}
                    onClick={() => setDialog({ revoke: token })}
                  >
                    Revoke
                  </Button>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {dialog === "new" && (
        <NewToken onClose={close} onMade={(made) => refresh().then(() => setDialog(made))} />
      )}
      {dialog instanceof Object && "secret" in dialog && (
        <Secret title="Your new token" label="Token" secret={dialog.secret} onClose={close}>
          <span>
            Copy it now: it is not shown again. Send it in the header{" "}
            <code>Authorization: Bearer TOKEN</code>.
          </span>
        </Secret>
      )}
      {dialog instanceof Object && "revoke" in dialog && (
        <Question
          title={`Revoke “${dialog.revoke.label}”?`}
          action="Revoke"
          isDangerous
          act={() => revoke(dialog.revoke)}
          onClose={close}
        >
          Whatever uses it stops working at once.
        </Question>
      )}
    </Section>
  );
}

function NewToken(props: { onClose: () => void; onMade: (made: { secret: string }) => unknown }) {
  const [label, setLabel] = useInputState("");
  const [role, setRole] = useState<Role>(may("runner") ? "runner" : "viewer");
  const [days, setDays] = useState<string | null>("90");
  const body = { label, role, days: Number(days) || null };
  return (
    <Question
      title="New API token"
      action="Create"
      act={() => answer(api.POST("/api/account/tokens", { body })).then(props.onMade)}
      onClose={props.onClose}
    >
      <TextInput
        size="sm"
        label="Used for"
        placeholder="Nightly import"
        required
        withAsterisk={false}
        data-autofocus
        maxLength={100}
        value={label}
        onChange={setLabel}
      />
      <RoleSelect size="sm" label="Role" value={role} onChange={setRole} />
      <Select
        size="sm"
        label="Expires"
        allowDeselect={false}
        data={LIFETIMES}
        value={days}
        onChange={setDays}
      />
    </Question>
  );
}

function PasswordChange({ name }: { name?: string }) {
  const [old, setOld] = useInputState("");
  const [next, setNext] = useInputState("");
  const { submit, isBusy, error } = useAction(async () => {
    await answer(api.POST("/api/account/password", { body: { old, new: next } }));
    setOld("");
    setNext("");
    notify("Your password has been changed.");
  });
  return (
    <Section title="Password" about="Changing it signs you out everywhere else.">
      <form onSubmit={submit}>
        <Stack gap="sm" maw={400}>
          <input hidden readOnly autoComplete="username" value={name} />
          <Password label="Current password" value={old} onChange={setOld} />
          <Password isNew label="New password" value={next} onChange={setNext} />
          <Trouble>{error}</Trouble>
          <Button type="submit" variant="default" loading={isBusy} mr="auto">
            Change password
          </Button>
        </Stack>
      </form>
    </Section>
  );
}
