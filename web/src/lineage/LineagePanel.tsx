import { Loader, Select } from "@mantine/core";
import { IconInfoCircle, IconX } from "@tabler/icons-react";
import { type ReactNode, useEffect } from "react";
import { answer, api, type Schemas } from "../api/client";
import { goTo } from "../canvas/viewport";
import { useRequest } from "../results/requests";
import { IconButton } from "../shell/IconButton";
import { OperatorIcon } from "../shell/OperatorIcon";
import { columnsOf, inFlow, mark, splitPort, unmark, useDesigner } from "../store";
import { plural } from "../words";
import classes from "./lineage.module.css";
import { useSubject } from "./subject";

type View = Schemas["LineageView"];
const MS_OF_CALM = 60;

export function LineagePanel() {
  const { node, column: wanted } = useSubject();
  const names = useDesigner((state) => columnsOf(state, node))?.map(({ name }) => name) ?? [];
  const column = wanted || (names[0] ?? "");
  const label = useDesigner((state) => state.cards[node]?.label);
  const logic = useDesigner((state) => state.logic);
  const variables = useDesigner((state) => state.values);
  const body = { node, column, variables };
  const { data, error, isLoading } = useRequest(
    [body, logic],
    (signal) => answer(api.POST("/api/flow/lineage", { ...inFlow(), body, signal })),
    MS_OF_CALM,
  );
  useEffect(() => (data ? markOnCanvas(data) : undefined), [data]);
  const close = () => useDesigner.setState({ side: "settings" });

  return (
    <section className={classes.panel} aria-label="Column lineage">
      <header>
        <h2>Lineage</h2>
        <Select
          aria-label={`Column of ${node}`}
          w={132}
          comboboxProps={{ width: 220, position: "bottom-start" }}
          searchable
          limit={200}
          allowDeselect={false}
          data={names}
          value={column}
          onChange={(next) => next && useSubject.setState({ column: next })}
        />
        <span className="quiet">of {label ?? node}</span>
        {isLoading && <Loader size={14} role="status" aria-label="Following the column" />}
        <IconButton label="Close the lineage" ml="auto" onClick={close}>
          <IconX size={16} />
        </IconButton>
      </header>
      <div className={classes.body} aria-busy={isLoading}>
        {error && (
          <p role="alert" className={classes.notice}>
            {error}
          </p>
        )}
        {data && <Findings {...data.lineage} />}
      </div>
    </section>
  );
}

function markOnCanvas({ badges, wires }: View) {
  const nodes = Object.entries(badges).map(([name, { text, is_value }]) => {
    return [name, { text, tone: is_value ? "accent" : "warning" }] as const;
  });
  mark({
    by: "lineage",
    nodes: Object.fromEntries(nodes),
    wires: wires.map(([source = "", node = ""]) => [source, node]),
  });
  return () => unmark("lineage");
}

function Findings(found: View["lineage"]) {
  const { outputs } = found;
  return (
    <>
      {found.notices.map((notice) => (
        <p key={notice} className={classes.notice}>
          <IconInfoCircle size={15} aria-hidden />
          {notice}
        </p>
      ))}
      <Links title="Comes from" links={found.comes_from} />
      <Links title="Feeds" links={found.feeds} />
      <Uses title="Used by" uses={found.used_by} />
      <Uses title="Also decided by" uses={found.shaped_by} />
      <p className="quiet">
        {outputs.length
          ? `${plural(outputs.length, "output")} can change with it: ${outputs.join(", ")}.`
          : "No output depends on it."}
      </p>
    </>
  );
}

const Links = ({ title, links }: { title: string; links: Schemas["ColumnLink"][] }) => (
  <Part title={title}>
    {links.map(({ node, column, words, how }) => (
      <Entry key={`${node}/${column}`} {...{ node, column, words }} isQuiet={how === "kept"} />
    ))}
  </Part>
);

const Uses = ({ title, uses }: { title: string; uses: Schemas["ColumnUse"][] }) => (
  <Part title={title}>
    {uses.map(({ node, of, words }) => (
      <Entry key={JSON.stringify([node, of, words])} {...{ node, words }} column={of.column} />
    ))}
  </Part>
);

function Part({ title, children }: { title: string; children: ReactNode[] }) {
  if (!children.length) return null;
  return (
    <div>
      <h3 className="section-title">{title}</h3>
      <ul aria-label={title}>{children}</ul>
    </div>
  );
}

function Entry(props: { node: string; column: string; words: string; isQuiet?: boolean }) {
  const { node, column, words, isQuiet } = props;
  const [name = ""] = splitPort(node)[0].split("/");
  const card = useDesigner((state) => state.cards[name]);
  return (
    <li>
      <button type="button" data-quiet={isQuiet} onClick={() => goTo(name)}>
        <OperatorIcon type={card?.type ?? ""} size={15} />
        <span>{(card?.label ?? name) + node.slice(name.length)}</span>
        <b>{column}</b>
        {!isQuiet && <small>{words}</small>}
      </button>
    </li>
  );
}
