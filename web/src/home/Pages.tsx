import { Button } from "@mantine/core";
import { IconLock, IconMapSearch } from "@tabler/icons-react";
import { lazy, Suspense } from "react";
import logo from "../logo.svg";
import { PAGES as PRODUCTION_PAGES } from "../production/pages";
import { Boundary } from "../shell/Boundary";
import { Message } from "../shell/Message";
import { linkAt, linkTo, useRoute } from "../shell/navigation";
import { ThemeButton } from "../shell/ThemeButton";
import { may, useIsTeam } from "../team/session";
import { UserMenu } from "../team/UserMenu";
import { HomePage } from "./HomePage";
import "./home.css";

const HOME = { name: "", title: "Flows", role: "viewer", Page: HomePage } as const;
const TEAM_PAGES: typeof PRODUCTION_PAGES = [
  HOME,
  ...PRODUCTION_PAGES,
  { name: "admin", title: "Admin", role: "admin", Page: lazy(() => import("../team/AdminPage")) },
  { name: "account", role: "viewer", Page: lazy(() => import("../team/AccountPage")) },
];

/** Every screen but the designer, under one header. */
export function Pages() {
  const isTeam = useIsTeam();
  const name = useRoute((route) => (route.page === "setup" ? "" : route.page));
  const page = isTeam ? TEAM_PAGES.find((one) => one.name === name) : HOME;
  const tabs = TEAM_PAGES.filter(({ title, role }) => title && may(role));
  return (
    <div className="home">
      <header className="toolbar">
        <span className="toolbar-home">
          <img src={logo} alt="" width={24} height={24} />
          <b>Prepline</b>
        </span>
        {isTeam && (
          <nav className="home-tabs" aria-label="Pages">
            {tabs.map((tab) => (
              <a
                key={tab.name}
                aria-current={tab === page ? "page" : undefined}
                {...linkAt(tab.name ? { page: tab.name } : {})}
              >
                {tab.title}
              </a>
            ))}
          </nav>
        )}
        <span className="toolbar-space" />
        <ThemeButton />
        <UserMenu />
      </header>
      <Boundary key={name}>
        <Suspense>{page && may(page.role) ? <page.Page /> : <Barred role={page?.role} />}</Suspense>
      </Boundary>
    </div>
  );
}

function Barred({ role }: { role?: string }) {
  const back = (
    <Button component="a" variant="default" {...linkTo("")}>
      All flows
    </Button>
  );
  return (
    <main>
      {role ? (
        <Message icon={IconLock} title={`This page needs the ${role} role`} actions={back}>
          An admin can give it to you.
        </Message>
      ) : (
        <Message icon={IconMapSearch} title="There is no such page" actions={back} />
      )}
    </main>
  );
}
