"""Each kind of chart as a Vega-Lite specification. Fields are named by role, never by users."""

from dataclasses import dataclass
from typing import Any

Spec = dict[str, Any]


@dataclass(frozen=True)
class Axis:
    title: str
    scale: str  # Vega-Lite's type


def vega_lite(kind: str, axes: dict[str, Axis], records: list[Spec]) -> Spec:
    def field(role: str, **more: Any) -> Spec:
        # Vega writes titles into expressions, where quotes and backslashes would be code.
        title = axes[role].title.translate(str.maketrans("\"'\\\n\r", "”’∖  "))  # noqa: RUF001
        is_date = axes[role].scale == "temporal"
        zone = {"scale": {"type": "utc"}} if is_date else {}
        return {"field": role, "type": axes[role].scale, "title": title} | zone | more

    def category(role: str, **more: Any) -> Spec:
        return {**field(role), "type": "nominal", "sort": None, "scale": {}} | more

    colour = {"color": category("series")} if "series" in axes else {}
    along = {"axis": {"labelAngle": 0, "labelOverlap": True}}
    spec: Spec
    match kind:
        case "bar":
            spec = _mark("bar", x=category("x", **along), y=field("y"), **colour)
        case "line" | "area":
            x = category("x", **along) if axes["x"].scale == "nominal" else field("x")
            spec = _mark(kind, x=x, y=field("y"), **colour)
            spec["mark"]["point"] = len(records) <= 60
        case "scatter":
            free = {"scale": {"zero": False}}
            size = field("size", legend=None, scale={"range": [24, 300], "zero": False})
            spec = _mark("circle", x=field("x", **free), y=field("y", **free), size=size, **colour)
        case "pie":
            spec = _mark("arc", theta=field("y"), color=category("x"))
        case "histogram":
            spec = _mark("bar", x=field("x", bin="binned"), x2={"field": "x2"}, y=field("y"))
        case "heat_map":
            spec = _mark("rect", x=category("x", **along), y=category("series"), color=field("y"))
        case "box":
            title = field("median")["title"].removeprefix("median of ")
            layers = [
                _mark("rule", y=field("min", title=title), y2={"field": "max"}),
                _mark("bar", y=field("q1", title=title), y2={"field": "q3"}),
                _mark("tick", y=field("median", title=title)),
            ]
            layers[2]["mark"] |= {"color": "white", "opacity": 1}
            spec = {"encoding": {"x": category("x", **along)}, "layer": layers}
        case _:
            shown = field("y", format=",") if axes["y"].scale == "quantitative" else category("y")
            spec = _mark(
                "text", text={k: v for k, v in shown.items() if k not in ("sort", "scale")}
            )
            spec["mark"] |= {"fontSize": 56, "fontWeight": 600}
            spec["title"] = field("y")["title"]
    return spec | {"data": {"values": records}}


def _mark(type: str, **encoding: Spec) -> Spec:
    return {"mark": {"type": type, "tooltip": True}, "encoding": encoding}
