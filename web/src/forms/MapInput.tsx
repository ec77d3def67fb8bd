import { useState } from "react";
import { mapping } from "../store";
import { Control, type ControlProps } from "./Control";
import type { Setting } from "./model";
import { AddButton, Problems, RemoveButton, useFocusLater } from "./parts";
import { useFirstRows, useReorder } from "./RowTools";
import { ScopeContext, useScope } from "./scope";
import { asMapping, asText, isSame, moved, NO_PROBLEMS, shareOut, type Value } from "./values";

type Entry = [name: string, value: Value | undefined];
const BLANK: Entry = ["", undefined];
const taken = (name: string) => `“${name}” is in this list already.`;

/** A mapping cannot hold a row with no name or a repeated one, so those wait on the page. */
function whole(rows: Entry[]): Entry[] {
  const seen = new Set([""]);
  return rows
    .filter(([name]) => !seen.has(name) && seen.add(name))
    .map(([name, value]) => [name, value ?? ""]);
}

/** Names with a value each, such as a formula node's new columns. */
export function MapInput({ setting, label, value, onChange, problems }: ControlProps) {
  const name = setting.name as Setting;
  const item = setting.item as Setting;
  const scope = useScope();
  const given = Object.entries(asMapping(value));
  // The rows as typed, which stand for as long as the settings are those that they gave.
  const [typed, setTyped] = useState({ rows: given, gave: whole(given) });
  const [refusal, setRefusal] = useState<{ index: number; message: string }>();
  const [box, focusLater] = useFocusLater<HTMLDivElement>();
  const current = isSame(typed.gave, whole(given)) ? typed.rows : given;
  const rows = current.length || !setting.starts_open ? current : [BLANK];
  const names = rows.map(([key]) => key);
  const shared = shareOut(problems, names.filter(Boolean));
  const { shown, more, makeRoom } = useFirstRows(
    rows.length,
    names.findIndex((key) => shared.of(key).length),
  );
  const isFormula = name.widget === "new_column" && item.widget === "expression";
  const isLine = !["expression", "group", "list", "map", "variants", "code"].includes(item.widget);

  const apply = (next: Entry[]) => {
    const kept = whole(next);
    // With two rows of one name, one would be lost, so nothing applies until they differ.
    const isSound = kept.length === next.filter(([key]) => key).length;
    setRefusal(undefined);
    setTyped({ rows: next, gave: isSound ? kept : whole(given) });
    if (isSound && !isSame(kept, given))
      onChange(kept.length || setting.is_required ? mapping(kept) : undefined);
  };
  const rename = (index: number, next: string) => {
    const isTyped = ["text", "suggested"].includes(name.widget);
    if (!isTyped && names.includes(next)) setRefusal({ index, message: taken(next) });
    else if (isTyped || next) apply(rows.with(index, [next, rows[index]?.[1]]));
  };
  const reorder = useReorder(isFormula ? rows.length : 0, (from, to) => {
    apply(moved(rows, from, to));
    focusLater(`[data-grip="${to}"]`);
  });
  const unusedName = () => {
    const used = new Set([...names, ...scope.columnsOf(item.of).map((column) => column.name)]);
    for (let count = 1; ; count++) if (!used.has(`Column ${count}`)) return `Column ${count}`;
  };
  /** Each formula sees the columns of those before it. */
  const scopeAt = (index: number) => ({
    ...scope,
    columnsOf: (input: string | null) => {
      const earlier = names.slice(0, index).filter(Boolean);
      const kindOf = (key: string) =>
        scope.columnsOf(null).find((column) => column.name === key)?.kind ?? "";
      const others = scope.columnsOf(input).filter((column) => !earlier.includes(column.name));
      return [...earlier.map((key) => ({ name: key, kind: kindOf(key) })), ...others];
    },
  });

  return (
    <div className="form-rows" ref={box}>
      {isLine && rows.length > 0 && (
        <div className="form-row form-headings" data-fixed aria-hidden>
          <div className="form-inline">
            <span>{name.label}</span>
            <span>{item.label}</span>
          </div>
        </div>
      )}
      {rows.slice(0, shown).map(([key, held], index) => {
        const what = `${setting.noun} ${index + 1}`;
        const isRepeated = Boolean(key) && names.indexOf(key) < index;
        const refused = refusal?.index === index ? [refusal] : NO_PROBLEMS;
        const own = isRepeated ? [{ message: taken(key) }] : refused;
        const theirs = isRepeated ? NO_PROBLEMS : shared.of(key);
        return (
          <fieldset
            key={index}
            aria-label={what}
            className={isLine ? "form-row" : "form-row form-card"}
            data-fixed={!isFormula || undefined}
            {...reorder.row(index)}
          >
            {isFormula && reorder.handle(index, what)}
            <div className="form-field">
              <div className={isLine ? "form-inline" : "form-rows"}>
                <Control
                  setting={name}
                  label={name.label}
                  value={key}
                  problems={own}
                  onChange={(next) => rename(index, asText(next))}
                />
                {isLine && <span className="form-between">→</span>}
                <ScopeContext value={isFormula ? scopeAt(index) : scope}>
                  <Control
                    setting={item}
                    label={item.label}
                    value={held}
                    problems={theirs}
                    onChange={(next) =>
                      apply(rows.with(index, [key || (isFormula ? unusedName() : ""), next]))
                    }
                  />
                </ScopeContext>
              </div>
              {isLine && (
                <Problems problems={[...own, ...(held || !item.is_required ? theirs : [])]} />
              )}
            </div>
            {current.length > 0 && (
              <RemoveButton
                what={what}
                onClick={() => {
                  apply(rows.toSpliced(index, 1));
                  focusLater(":scope > .form-add");
                }}
              />
            )}
          </fieldset>
        );
      })}
      {more}
      <Problems problems={given.length || !rows.length ? shared.rest : NO_PROBLEMS} />
      {(current.length > 0 || !rows.length) && (
        <AddButton
          onClick={() => {
            apply([...rows, BLANK]);
            makeRoom();
            focusLater(":scope > fieldset");
          }}
        >
          Add {setting.noun}
          <span className="form-unseen"> to {label}</span>
        </AddButton>
      )}
    </div>
  );
}
