import { Button } from "@mantine/core";
import { IconPlus, IconVariable } from "@tabler/icons-react";
import { useRef, useState } from "react";
import { useDesigner } from "../store";
import { may, Only } from "../team/session";
import { useReports } from "./reports";
import { Scenarios } from "./Scenarios";
import { VariableCard } from "./VariableCard";
import { VariableDialog } from "./VariableDialog";
import "./variables.css";

export function VariablesPanel() {
  const variables = Object.entries(useDesigner((state) => state.data.variables));
  const reports = useReports();
  const [editing, setEditing] = useState<{ name: string | null; from: Element | null }>();
  const adder = useRef<HTMLButtonElement>(null);
  const open = (name: string | null) => setEditing({ name, from: document.activeElement });
  const close = () => {
    const from = editing?.from;
    setEditing(undefined);
    requestAnimationFrame(() =>
      (from instanceof HTMLElement && from.isConnected ? from : adder.current)?.focus(),
    );
  };
  return (
    <section className="form-panel" aria-label="Variables">
      <header className="form-head variables-head">
        <h2>Variables</h2>
        <Only to="editor">
          <Button
            ref={adder}
            size="compact-sm"
            variant="light"
            leftSection={<IconPlus size={14} />}
            onClick={() => open(null)}
          >
            New variable
          </Button>
        </Only>
      </header>
      {variables.length ? (
        <div className="form-body form-stack">
          <div className="form-field">
            <Scenarios />
            <span className="form-aside variables-hint">
              {may("runner")
                ? "Values tried here change previews and runs, never the defaults."
                : "Pick a saved scenario. Trying other values needs the runner role."}
            </span>
          </div>
          <div className="variables">
            {variables.map(([name, variable]) => (
              <VariableCard
                key={name}
                name={name}
                variable={variable}
                report={reports?.[name]}
                onEdit={() => open(name)}
              />
            ))}
          </div>
        </div>
      ) : (
        <div className="form-empty variables-empty">
          <IconVariable size={28} stroke={1.4} aria-hidden />
          <strong>No variables yet</strong>A variable is a value that can change from run to run,
          such as a date, a region or a file. Use it in conditions, formulas and file names.
        </div>
      )}
      {editing && (
        <VariableDialog
          name={editing.name}
          report={reports?.[editing.name ?? ""]}
          onClose={close}
        />
      )}
    </section>
  );
}
