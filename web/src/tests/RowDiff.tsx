import type { Schemas } from "../api/client";
import { CellText } from "../results/grid/CellText";
import classes from "./tests.module.css";

type Row = (string | null)[] | null;

/** Each row that differs. A changed cell has the expected value, and then the actual one. */
export function RowDiff({ difference }: { difference: Schemas["Mismatch"] }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard
    <section className={classes.diff} aria-label="Rows that differ" tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">Row</th>
            {difference.columns.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {difference.rows.map(({ kind, number, expected, actual }) => (
            <tr key={`${kind}/${number}`} data-kind={kind}>
              <th scope="row">
                #{number} {kind}
              </th>
              {difference.columns.map((name, place) => (
                <td key={name}>
                  <Cell expected={expected} actual={actual} place={place} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Cell({ expected, actual, place }: { expected: Row; actual: Row; place: number }) {
  if (!expected || !actual || expected[place] === actual[place]) {
    return <Value text={(expected ?? actual)?.[place]} />;
  }
  return (
    <>
      <del title="Expected">
        <Value text={expected[place]} />
      </del>
      <ins title="Actual">
        <Value text={actual[place]} />
      </ins>
    </>
  );
}

const Value = ({ text }: { text?: string | null }) =>
  text === "" ? <i className={classes.empty}>empty text</i> : <CellText value={text ?? null} />;
