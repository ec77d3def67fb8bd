import { Menu } from "@mantine/core";
import { IconLogout, IconShieldCog, IconUserCircle } from "@tabler/icons-react";
import { answer, api } from "../api/client";
import { notifyError } from "../notify";
import { checkStatus, mayLeave } from "../store";
import { capitalised } from "../words";
import { linkToPage } from "./pages";
import { Only, ROLE_MEANINGS, useSession } from "./session";
import "./team.css";

async function signOut() {
  if (!(await mayLeave())) return;
  await checkStatus({ save: true });
  await answer(api.DELETE("/api/session"));
  location.assign("/");
}

export function UserMenu() {
  const user = useSession((session) => (session.is_team ? session.user : null));
  if (!user) return null;
  return (
    <Menu position="bottom-end" width={260}>
      <Menu.Target>
        <button type="button" className="avatar" aria-label={`Signed in as ${user.name}`}>
          {user.name.charAt(0)}
        </button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label className="user-summary">
          <b>{user.name}</b>
          <span title={ROLE_MEANINGS[user.role]}>{capitalised(user.role)}</span>
        </Menu.Label>
        <Menu.Divider />
        <Menu.Item
          component="a"
          leftSection={<IconUserCircle size={15} aria-hidden />}
          {...linkToPage("account")}
        >
          Account and API tokens
        </Menu.Item>
        <Only to="admin">
          <Menu.Item
            component="a"
            leftSection={<IconShieldCog size={15} aria-hidden />}
            {...linkToPage("admin")}
          >
            Admin
          </Menu.Item>
        </Only>
        <Menu.Item
          leftSection={<IconLogout size={15} aria-hidden />}
          onClick={() => signOut().catch(notifyError)}
        >
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
