import { Checkbox, SegmentedControl } from "@mantine/core";
import { ColumnTable, KindSelect, MISSING, withMissing } from "./ColumnTable";
import { GroupForm, type NodeFormProps } from "./GroupForm";
import { leavingOut } from "./groups";
import { Labelled, NameInput, Problems, useFocusLater } from "./parts";
import { useReorder } from "./RowTools";
import { useScope } from "./scope";
import { useOffers } from "./useNode";
import {
  asMapping,
  asText,
  asTexts,
  type Column,
  changed,
  isBlank,
  moved,
  type Settings,
  shareOut,
} from "./values";

const OWN = ["columns", "drop", "types", "rename"];
const orNone = <Held extends Settings | string[]>(held: Held) => (isBlank(held) ? undefined : held);

/** Keep, reorder, rename and retype columns in one list. */
export function SelectForm({ node, group, values, onChange, problems, children }: NodeFormProps) {
  const [box, focusLater] = useFocusLater<HTMLDivElement>();
  const [listed, dropped] = [asTexts(values.columns), new Set(asTexts(values.drop))];
  const [types, renames] = [asMapping(values.types), asMapping(values.rename)];
  const isListed = Array.isArray(values.columns) || !isBlank(values.keep_matching);
  const input = withMissing(useScope().columnsOf("input"), [
    ...listed,
    ...dropped,
    ...Object.keys({ ...types, ...renames }),
  ]);
  const byName = new Map(input.map((column) => [column.name, column]));
  const hasRules = !isBlank(values.keep_matching) || !isBlank(values.drop_matching);
  const matched = useOffers(node, hasRules && input)?.matched;
  const unlisted = (names: string[] = []) =>
    new Set(names.filter((name) => !listed.includes(name)));
  const [keptByRule, droppedByRule] = [
    unlisted(matched?.keep_matching),
    unlisted(matched?.drop_matching),
  ];
  const isByRule = (name: string) => keptByRule.has(name) || (!isListed && droppedByRule.has(name));
  const candidates = isListed ? [...listed, ...keptByRule] : input.map(({ name }) => name);
  const kept = candidates.filter(
    (name) => byName.has(name) && !dropped.has(name) && !droppedByRule.has(name),
  );
  const isKept = new Set(kept);
  // Rows keep their places when ticked, so the kept ones fill the kept places in their order.
  const waiting = [...isKept].values();
  const columns = input.map((column) =>
    isKept.has(column.name) ? (byName.get(waiting.next().value ?? "") as Column) : column,
  );
  const names = columns.map(({ name }) => name);

  const keep = (next: string[], asList = isListed) => {
    const stays = new Set(next);
    const ofKept = (held: Settings) =>
      orNone(Object.fromEntries(Object.entries(held).filter(([name]) => stays.has(name))));
    const others = input
      .filter(({ name, kind }) => !stays.has(name) && kind !== MISSING && !isByRule(name))
      .map(({ name }) => name);
    const chosen = asList
      ? { columns: next.filter((name) => !keptByRule.has(name)), drop: undefined }
      : { columns: undefined, drop: orNone(others) };
    onChange(changed(values, { ...chosen, types: ofKept(types), rename: ofKept(renames) }));
  };
  const tick = (ticked: Column[], isOn: boolean) => {
    const these = new Set(ticked.map(({ name }) => name).filter((name) => !isByRule(name)));
    keep(names.filter((name) => (these.has(name) ? isOn : isKept.has(name))));
  };
  const setFor = (key: string, name: string, value: string | undefined) =>
    onChange(
      changed(values, { [key]: orNone(changed(asMapping(values[key]), { [name]: value })) }),
    );
  const reorder = useReorder(columns.length, (from, to) => {
    // A step over a removed column would change nothing, so it goes on to the next kept one.
    const step = Math.sign(to - from);
    let place = to;
    while (place in names && !isKept.has(names[place] as string)) place += step;
    if (!(place in names)) return;
    keep(
      moved(names, from, place).filter((name) => isKept.has(name)),
      true,
    );
    focusLater(`[data-grip="${place}"]`);
  });
  const shared = shareOut(problems, OWN);

  return (
    <GroupForm
      group={leavingOut(group, OWN)}
      values={values}
      onChange={onChange}
      problems={shared.rest}
    >
      <Labelled
        label="Columns"
        help="Untick a column to remove it, type over its name to rename it, and drag it to move it."
        aside={`${kept.length.toLocaleString("en-US")} of ${columns.length.toLocaleString("en-US")} kept`}
      >
        <Problems problems={OWN.flatMap((key) => shared.of(key))} />
        <div ref={box}>
          <ColumnTable
            label="Columns"
            columns={columns}
            rowProps={({ name, kind }, index) => ({
              ...reorder.row(index),
              "data-state": kind === MISSING ? "missing" : isKept.has(name) ? undefined : "removed",
            })}
            header={(found) => {
              const count = found.filter(({ name }) => isKept.has(name)).length;
              return (
                <>
                  <span className="column-grip" />
                  <Checkbox
                    aria-label="Keep all columns"
                    checked={count > 0 && count === found.length}
                    indeterminate={count > 0 && count < found.length}
                    onChange={() =>
                      count === columns.length ? keep([], true) : tick(found, count < found.length)
                    }
                  />
                  <span className="column-name">Name</span>
                  <span className="column-kind">Type</span>
                </>
              );
            }}
            row={(column, index) => {
              const { name } = column;
              const newName = Object.hasOwn(renames, name) ? asText(renames[name]) : "";
              return (
                <>
                  <span className="column-grip">
                    {isKept.has(name) && !keptByRule.has(name) && reorder.handle(index, name)}
                  </span>
                  <Checkbox
                    aria-label={`Keep ${name}`}
                    disabled={isByRule(name)}
                    title={isByRule(name) ? "A rule under More settings decides this." : undefined}
                    checked={isKept.has(name) || column.kind === MISSING}
                    onChange={(event) => tick([column], event.currentTarget.checked)}
                  />
                  <NameInput
                    variant="unstyled"
                    className="column-name"
                    aria-label={`Name for ${name}`}
                    title={newName ? `Was ${name}` : name}
                    data-set={Boolean(newName) || undefined}
                    placeholder={name}
                    disabled={!isKept.has(name)}
                    value={newName || name}
                    onCommit={(next) =>
                      setFor("rename", name, next && next !== name ? next : undefined)
                    }
                  />
                  <KindSelect
                    column={column}
                    declared={asText(types[name])}
                    disabled={!isKept.has(name)}
                    onChange={(kind) => setFor("types", name, kind)}
                  />
                </>
              );
            }}
          />
        </div>
      </Labelled>
      <Labelled
        label="If the input gains a column"
        help="Moving a column fixes the list, and new ones are then left out."
      >
        <SegmentedControl
          fullWidth
          aria-label="If the input gains a column"
          disabled={!isBlank(values.keep_matching)}
          data={["Keep it", "Leave it out"]}
          value={isListed ? "Leave it out" : "Keep it"}
          onChange={(choice) => keep(kept, choice !== "Keep it")}
        />
      </Labelled>
      {children}
    </GroupForm>
  );
}
