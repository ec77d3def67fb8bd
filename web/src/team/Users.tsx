import { Button, Group, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { answer, api, type Schemas } from "../api/client";
import { notifyError } from "../notify";
import { Question, RoleSelect, Secret, Section, shownTime, Trouble } from "./parts";
import { type Role, readSession, useSession } from "./session";
import { useListing } from "./useAction";

type Dialog =
  | { kind: "add" }
  | { kind: "reset" | "remove"; name: string }
  | { kind: "demote"; name: string; role: Role }
  | { kind: "link"; name: string; link: string };

const listUsers = () => answer(api.GET("/api/admin/users"));
const about = (name: string) => ({ params: { path: { name } } });
const setRole = (name: string, role: Role) =>
  answer(api.PUT("/api/admin/users/{name}/role", { ...about(name), body: { role } }));

export function Users() {
  const own = useSession((session) => session.user?.name);
  const { found, error, refresh } = useListing(listUsers);
  const [dialog, setDialog] = useState<Dialog>();
  const row = ({ name, role, has_password, last_seen, tokens }: Schemas["Account"]) => (
    <tr key={name}>
      <th scope="row">
        {name} {name === own && <span className="count-badge">You</span>}
      </th>
      <td>
        <RoleSelect
          w={110}
          aria-label={`Role of ${name}`}
          value={role}
          onChange={(role) =>
            name === own
              ? setDialog({ kind: "demote", name, role })
              : setRole(name, role).then(refresh, notifyError)
          }
        />
      </td>
      <td>{has_password ? shownTime(last_seen) : "Has yet to choose a password"}</td>
      <td>{tokens || "None"}</td>
      <td>
        {name !== own && (
          <Group gap={6} justify="flex-end" wrap="nowrap">
            <Button
              variant="default"
              aria-label={`${has_password ? "Reset password" : "New link"} for ${name}`}
              onClick={() => setDialog({ kind: "reset", name })}
            >
              {has_password ? "Reset password" : "New link"}
            </Button>
            <Button
              variant="default"
              aria-label={`Remove ${name}`}
              onClick={() => setDialog({ kind: "remove", name })}
            >
              Remove
            </Button>
          </Group>
        )}
      </td>
    </tr>
  );
  return (
    <Section
      title="Users"
      about="A role holds for every flow of this server. A change takes effect at once."
      action={
        <Button
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => setDialog({ kind: "add" })}
        >
          Add a user
        </Button>
      }
    >
      <Trouble>{error}</Trouble>
      <table>
        <thead>
          <tr>
            {["Name", "Role", "Last seen", "API tokens"].map((title) => (
              <th key={title}>{title}</th>
            ))}
            <td />
          </tr>
        </thead>
        <tbody>{found?.map(row)}</tbody>
      </table>
      {dialog && (
        <UserDialog dialog={dialog} onward={(next) => refresh().then(() => setDialog(next))} />
      )}
    </Section>
  );
}

interface Props {
  dialog: Dialog;
  onward: (next?: Dialog) => Promise<void>;
}

function UserDialog({ dialog, onward }: Props) {
  const close = () => onward();
  if (dialog.kind === "add") return <NewUser onward={onward} />;
  const { name } = dialog;
  const asking = { isDangerous: true, onClose: close };
  switch (dialog.kind) {
    case "link":
      return (
        <Secret
          title={`Send this link to ${name}`}
          label="Link"
          secret={new URL(dialog.link, location.href).href}
          onClose={close}
        >
          There they choose a password. The link works once, for 7 days, and is not shown again.
        </Secret>
      );
    case "reset": {
      const reset = () => answer(api.POST("/api/admin/users/{name}/reset", about(name)));
      const act = async () => onward({ kind: "link", name, ...(await reset()) });
      return (
        <Question title={`Reset the password of ${name}?`} action="Reset" act={act} {...asking}>
          Their password, sessions, API tokens and earlier links stop working. You get a link to
          send them.
        </Question>
      );
    }
    case "remove": {
      const act = () => answer(api.DELETE("/api/admin/users/{name}", about(name))).then(close);
      return (
        <Question title={`Remove ${name}?`} action="Remove" act={act} {...asking}>
          They are signed out, and their API tokens stop working. Flows, schedules and the run
          history stay.
        </Question>
      );
    }
    case "demote": {
      const act = () => setRole(name, dialog.role).then(readSession);
      return (
        <Question title="Stop being an admin?" action="Change my role" act={act} {...asking}>
          Only another admin can give you the role back.
        </Question>
      );
    }
  }
}

function NewUser({ onward }: Pick<Props, "onward">) {
  const [name, setName] = useInputState("");
  const [role, setRole] = useState<Role>("viewer");
  const add = () => answer(api.POST("/api/admin/users", { body: { name, role } }));
  return (
    <Question
      title="Add a user"
      action="Add"
      act={async () => onward({ kind: "link", name: name.trim(), ...(await add()) })}
      onClose={() => onward()}
    >
      <TextInput
        size="sm"
        label="Name"
        description="What they sign in with, such as their email address"
        required
        withAsterisk={false}
        data-autofocus
        autoComplete="off"
        maxLength={100}
        value={name}
        onChange={setName}
      />
      <RoleSelect size="sm" label="Role" value={role} onChange={setRole} />
    </Question>
  );
}
