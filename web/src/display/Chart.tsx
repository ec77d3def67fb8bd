import { useComputedColorScheme } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { IconPhotoDown } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { type Loader, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile } from "vega-lite";
import { IconButton } from "../shell/IconButton";
import { useSession } from "../team/session";
import { chartLook } from "./look";

interface Tip {
  x: number;
  y: number;
  values: Record<string, unknown>;
}

// A chart holds all of its data, so it may neither load nor link to anything.
const refuse = () => Promise.reject(new Error("A chart cannot load anything."));
const NO_LOADING: Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };

export default function Chart({ specification, node }: { specification: string; node: string }) {
  const { ref: room, width, height } = useElementSize();
  const scheme = useComputedColorScheme();
  const maySave = useSession((session) => session.downloads);
  const box = useRef<HTMLDivElement>(null);
  const view = useRef<View>(null);
  const [tip, setTip] = useState<Tip>();

  useEffect(() => {
    if (!box.current || !width || !height) return;
    const autosize = { type: "fit", contains: "padding" };
    const sized = { ...JSON.parse(specification), width, height, autosize };
    const { spec } = compile(sized, { config: chartLook(box.current, scheme) });
    // Interpreted, because the content security policy allows no generated code.
    const drawn = new View(parse(spec, undefined, { ast: true }), {
      expr: expressionInterpreter,
      loader: NO_LOADING,
      renderer: "svg",
      container: box.current,
      hover: true,
      tooltip: (_, event, __, values) =>
        setTip(values ? { x: event.clientX, y: event.clientY, values } : undefined),
    });
    view.current = drawn;
    void drawn.runAsync();
    return () => void drawn.finalize();
  }, [specification, width, height, scheme]);

  async function save() {
    const href = await view.current?.toImageURL("png", 2);
    Object.assign(document.createElement("a"), { href, download: `${node}.png` }).click();
  }

  return (
    <div className="chart" ref={room}>
      <figure aria-label={`Chart of ${node}`} onPointerLeave={() => setTip(undefined)}>
        <div ref={box} />
      </figure>
      {maySave && (
        <IconButton label="Save as an image" size="sm" onClick={save}>
          <IconPhotoDown size={15} />
        </IconButton>
      )}
      {tip && createPortal(<Values {...tip} />, document.body)}
    </div>
  );
}

function Values({ x, y, values }: Tip) {
  const across = x > innerWidth - 280 ? { right: innerWidth - x + 12 } : { left: x + 12 };
  return (
    <div
      className="chart-tip tip"
      role="tooltip"
      style={{ ...across, bottom: innerHeight - y + 8 }}
    >
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <span>{name}</span>
          <b>{String(value)}</b>
        </div>
      ))}
    </div>
  );
}
