import { Fragment, useState } from "react";
import { Control, type ControlProps } from "./Control";
import { GroupForm } from "./GroupForm";
import { edited } from "./groups";
import type { Setting } from "./model";
import { AddButton, Problems, RemoveButton, useFocusLater } from "./parts";
import { useFirstRows, useReorder } from "./RowTools";
import { useScope } from "./scope";
import {
  asList,
  asMapping,
  isBlank,
  moved,
  NO_PROBLEMS,
  numbersOf,
  shareOut,
  type Value,
} from "./values";

/** A list of settings. A new item stays on the page alone until something is put in it. */
export function ListInput({ setting, label, value, onChange, problems }: ControlProps) {
  const item = setting.item as Setting;
  const items = asList(value);
  const [isAdding, setAdding] = useState(false);
  const [box, focusLater] = useFocusLater<HTMLDivElement>();
  const hasBlank = isAdding || (!items.length && setting.starts_open);
  const rows = hasBlank ? [...items, item.start as Value] : items;
  const shared = shareOut(problems, numbersOf(items));
  const { shown, more, makeRoom } = useFirstRows(
    rows.length,
    numbersOf(items).findIndex((n) => shared.of(n).length),
  );
  const apply = (next: Value[]) => onChange(next.length || setting.is_required ? next : undefined);
  const reorder = useReorder(items.length, (from, to) => {
    apply(moved(items, from, to));
    focusLater(`:scope > * > [data-grip="${to}"]`);
  });
  const isLine = item.widget !== "variants" && (item.widget !== "group" || item.is_one_line);

  return (
    <div className="form-rows" ref={box}>
      {item.is_one_line && item.between && rows.length > 0 && (
        <div className="form-row form-headings" aria-hidden>
          <span />
          <div className="form-inline">
            {item.fields.map((field) => (
              <span key={field.key}>{field.label}</span>
            ))}
          </div>
        </div>
      )}
      {rows.slice(0, shown).map((row, index) => {
        const what = `${setting.noun} ${index + 1}`;
        const props = {
          setting: item,
          label: what,
          value: row,
          problems: shared.of(String(index + 1)),
          onChange: (next: Value | undefined) => {
            if (index === items.length) setAdding(false);
            apply(items.toSpliced(index, 1, next ?? ""));
          },
        };
        return (
          <fieldset
            key={index}
            aria-label={what}
            className={isLine ? "form-row" : "form-row form-card"}
            {...reorder.row(index)}
          >
            {reorder.handle(index, what)}
            <Item {...props} />
            {(items.length > 0 || !setting.starts_open) && (
              <RemoveButton
                what={what}
                onClick={() => {
                  focusLater(":scope > .form-add");
                  if (index < items.length) apply(items.toSpliced(index, 1));
                  else setAdding(false);
                }}
              />
            )}
          </fieldset>
        );
      })}
      {more}
      {!rows.length && setting.placeholder && (
        <span className="form-quiet">By default: {setting.placeholder.toLowerCase()}</span>
      )}
      <Problems problems={isBlank(value) && hasBlank ? NO_PROBLEMS : shared.rest} />
      {(items.length > 0 || !hasBlank) && (
        <AddButton
          onClick={() => {
            setAdding(true);
            makeRoom();
            focusLater(`:scope > fieldset`);
          }}
        >
          Add {setting.noun}
          <span className="form-unseen"> to {label}</span>
        </AddButton>
      )}
    </div>
  );
}

function Item(props: ControlProps) {
  const { setting, problems, onChange } = props;
  const { columnsOf } = useScope();
  if (setting.widget !== "group") return <Control {...props} />;
  const values = asMapping(props.value);
  if (!setting.is_one_line)
    return (
      <GroupForm
        group={setting}
        values={values}
        problems={problems}
        onChange={onChange}
        isCompact
      />
    );
  const shared = shareOut(
    problems,
    setting.fields.map((field) => field.key),
  );
  /** Columns that must be equal most often have one name, so choosing one fills in the other. */
  const twins = (name: Value | undefined) =>
    setting.fields
      .filter(({ key }) => setting.between && isBlank(values[key]))
      .filter(({ of }) => columnsOf(of).some((column) => column.name === name))
      .map(({ key }) => key);
  const set = (key: string, next: Value | undefined) =>
    onChange(
      edited(setting, values, Object.fromEntries([key, ...twins(next)].map((one) => [one, next]))),
    );
  return (
    <div className="form-field">
      <div className="form-inline">
        {setting.fields.map((field, index) => (
          <Fragment key={field.key}>
            {index > 0 && setting.between && (
              <span className="form-between">{setting.between}</span>
            )}
            <Control
              setting={field}
              label={field.label}
              value={values[field.key]}
              problems={shared.of(field.key)}
              onChange={(next) => set(field.key, next)}
            />
          </Fragment>
        ))}
      </div>
      <Problems
        problems={[
          ...setting.fields.flatMap(({ key }) => (isBlank(values[key]) ? [] : shared.of(key))),
          ...shared.rest,
        ]}
      />
    </div>
  );
}
