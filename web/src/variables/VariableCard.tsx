import { ActionIcon, Button, Popover, Tooltip } from "@mantine/core";
import { IconPencil, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useCalm } from "../forms/host";
import { KindIcon } from "../forms/KindIcon";
import { edit, select, setValue, useDesigner, type Variable } from "../store";
import { Locked } from "../team/Locked";
import { may, Only } from "../team/session";
import { plural } from "../words";
import { type Report, textOf, useColumnsFor } from "./reports";
import { ValueInput } from "./ValueInput";

interface Props {
  name: string;
  variable: Variable;
  report?: Report;
  onEdit: () => void;
}

export function VariableCard({ name, variable, report, onEdit }: Props) {
  const tried = useDesigner((state) =>
    Object.hasOwn(state.values, name) ? state.values[name] : undefined,
  );
  const columns = useColumnsFor(report);
  const problem = tried === undefined ? report?.default_problem : report?.tried_problem;
  const problems = useCalm(problem ? [problem] : [], tried);
  const fallback = textOf(variable.default);
  const title = variable.label ?? name;
  const makeDefault = async () => {
    if (await edit({ op: "set_variable", name, settings: { default: tried } }))
      setValue(name, undefined);
  };
  return (
    <section className="variable" aria-label={title} data-tried={tried !== undefined || undefined}>
      <header className="form-line">
        <KindIcon kind={variable.type} />
        <h3 title={title}>{title}</h3>
        <code title={`$${name}`}>${name}</code>
        <Only to="editor">
          <Tooltip label="Edit">
            <ActionIcon size="sm" ml="auto" aria-label={`Edit ${title}`} onClick={onEdit}>
              <IconPencil size={14} />
            </ActionIcon>
          </Tooltip>
          <DeleteButton name={name} title={title} uses={report?.uses.length ?? 0} />
        </Only>
      </header>
      {variable.description && <p>{variable.description}</p>}
      <Locked below={variable.type === "file" ? "editor" : "runner"}>
        <ValueInput
          key={variable.type}
          type={variable.type}
          label={`Value of ${title}`}
          value={textOf(tried) ?? fallback}
          onChange={(next) => setValue(name, next === fallback ? undefined : next)}
          columns={columns}
          problems={problems}
        />
      </Locked>
      {tried !== undefined && (
        <div className="form-line variable-trial">
          <span>
            {fallback === undefined
              ? "No default"
              : variable.type === "filter"
                ? "Not the default"
                : `Default: ${fallback}`}
          </span>
          <button type="button" className="form-link" onClick={() => setValue(name, undefined)}>
            Reset
          </button>
          {!problem && may("editor") && (
            <button type="button" className="form-link" onClick={makeDefault}>
              Make default
            </button>
          )}
        </div>
      )}
      {report && <Uses uses={report.uses} />}
    </section>
  );
}

const USES_AT_FIRST = 6;

function Uses({ uses }: Pick<Report, "uses">) {
  const cards = useDesigner((state) => state.cards);
  const [showsAll, setShowsAll] = useState(false);
  const open = async (node: string) => {
    if (await select(node)) useDesigner.setState({ side: "settings" });
  };
  return (
    <div className="variable-uses">
      {uses.length ? "Used in" : "Not used yet"}
      {uses.slice(0, showsAll ? undefined : USES_AT_FIRST).map(({ node, variable, setting }) =>
        node ? (
          <button type="button" key={`${node}/${setting}`} onClick={() => open(node)}>
            {cards[node]?.label ?? node} <span>· {setting}</span>
          </button>
        ) : (
          <code key={variable}>${variable}</code>
        ),
      )}
      {!showsAll && uses.length > USES_AT_FIRST && (
        <button type="button" onClick={() => setShowsAll(true)}>
          {uses.length - USES_AT_FIRST} more
        </button>
      )}
    </div>
  );
}

/** Deleting can be undone, so it asks first only where it would break something. */
function DeleteButton({ name, title, uses }: { name: string; title: string; uses: number }) {
  const [isAsking, setAsking] = useState(false);
  const remove = () => edit({ op: "delete_variable", name });
  return (
    <Popover
      opened={isAsking}
      onChange={setAsking}
      position="bottom-end"
      width={250}
      trapFocus
      returnFocus
    >
      <Popover.Target>
        <ActionIcon
          size="sm"
          aria-label={`Delete ${title}`}
          onClick={() => (uses ? setAsking(true) : remove())}
        >
          <IconTrash size={14} />
        </ActionIcon>
      </Popover.Target>
      <Popover.Dropdown p="xs" className="form-stack">
        {title} is used in {plural(uses, "place")}, which will stop working.
        <div className="variable-buttons">
          <Button variant="default" onClick={() => setAsking(false)}>
            Keep
          </Button>
          <Button color="red.9" onClick={remove}>
            Delete anyway
          </Button>
        </div>
      </Popover.Dropdown>
    </Popover>
  );
}
