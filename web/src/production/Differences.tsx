import { answer, api, type Schemas } from "../api/client";
import { capitalised } from "../words";
import { useFetched } from "./data";
import { Pending } from "./parts";

const titleOf = ({ part, name }: Schemas["Difference"]) =>
  ({
    flow: name ? `Settings of the subflow ${name}` : "The flow's settings",
    variable: `Variable ${name}`,
    node: `Node ${name}`,
    detected: `Detected for ${name}`,
  })[part];

/** What changes from one version to another. 0 is an empty flow, and no `to` is the draft. */
export function Differences({ flow, from, to }: { flow: string; from: number; to?: number }) {
  const query = { flow, old: from, new: to };
  const { data, error } = useFetched(JSON.stringify(query), () =>
    answer(api.GET("/api/v1/versions/differences", { params: { query } })),
  );
  if (!data) return <Pending error={error} />;
  if (!data.differences.length) return <p className="quiet">No node or setting differs.</p>;
  return (
    <ul className="differences" aria-label="Differences">
      {data.differences.map((one) => (
        <li key={`${one.part}/${one.name}`}>
          <details open={one.change === "changed"}>
            <summary>
              <b>{titleOf(one)}</b>
              <span className="tag" data-kind={one.change}>
                {capitalised(one.change)}
              </span>
            </summary>
            <dl className="facts">
              {one.settings.map(({ setting, before, after }) => (
                <div key={setting}>
                  <dt>{setting}</dt>
                  <dd>
                    {before !== null && <del>{before || '""'}</del>}
                    {after !== null && <ins>{after || '""'}</ins>}
                  </dd>
                </div>
              ))}
            </dl>
          </details>
        </li>
      ))}
    </ul>
  );
}
