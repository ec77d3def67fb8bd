import { TextInput, Tooltip } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { memo, useState } from "react";
import { addOperator, DRAGGED_OPERATOR, usualPlacement } from "../canvas/actions";
import { type Operator, useDesigner } from "../store";
import { matching } from "./matching";
import { OperatorIcon } from "./OperatorIcon";

export const Palette = memo(function Palette() {
  const operators = useDesigner((state) => state.operators);
  const [query, setQuery] = useState("");
  // Its tooltip would cover the node that it has just added.
  const [used, setUsed] = useState<Operator>();
  const found = matching(operators, query);
  const sections = Map.groupBy(found, (operator) => (query.trim() ? "" : operator.category));

  function add(operator: Operator | undefined) {
    if (!operator) return;
    setQuery("");
    setUsed(operator);
    void addOperator(operator.type, usualPlacement());
  }

  return (
    <nav className="palette" aria-label="Operators">
      <TextInput
        aria-label="Search operators"
        placeholder="Search operators"
        leftSection={<IconSearch size={14} aria-hidden />}
        value={query}
        onChange={(event) => setQuery(event.currentTarget.value)}
        onKeyDown={({ key }) => {
          if (key === "Enter" && query.trim()) add(found[0]);
          if (key === "Escape") setQuery("");
        }}
      />
      <div className="palette-list">
        {[...sections].map(([category, entries]) => (
          <div key={category}>
            {category && <h2 className="section-title">{category}</h2>}
            {entries.map((operator) => (
              <Tooltip
                key={operator.type}
                label={operator.summary}
                disabled={operator === used}
                position="right"
                multiline
                maw={260}
              >
                <button
                  type="button"
                  draggable
                  onDragStart={(event) =>
                    event.dataTransfer.setData(DRAGGED_OPERATOR, operator.type)
                  }
                  onClick={() => add(operator)}
                >
                  <OperatorIcon type={operator.type} />
                  {operator.title}
                </button>
              </Tooltip>
            ))}
          </div>
        ))}
        {!found.length && <p className="quiet">No operator matches.</p>}
      </div>
    </nav>
  );
});
