"""Each kind of chart as a Vega-Lite specification. Fields are named by role, never by users."""

from dataclasses import dataclass
from typing import Any

Spec = dict[str, Any]
MOST_POINTS_MARKED = 60


@dataclass(frozen=True)
class Axis:
    title: str
    scale: str  # Vega-Lite's type


def text_of(role: str) -> str:
    """The field that holds a role's values as exact text."""
    return f"{role}_text"


def vega_lite(kind: str, axes: dict[str, Axis], records: list[Spec]) -> Spec:
    def title(role: str) -> str:
        # Vega writes titles into expressions, where quotes and backslashes would be code.
        return axes[role].title.translate(str.maketrans("\"'\\\n\r", "”’∖  "))  # noqa: RUF001

    def field(role: str, **more: Any) -> Spec:
        zone = {"scale": {"type": "utc"}} if axes[role].scale == "temporal" else {}
        return {"field": role, "type": axes[role].scale, "title": title(role)} | zone | more

    def text(role: str) -> Spec:
        return {"field": text_of(role), "type": "nominal", "title": title(role)}

    def category(role: str, **more: Any) -> Spec:
        return text(role) | {"sort": None} | more

    def mark(type: str | Spec, **encoding: Spec) -> Spec:
        return {"mark": type, "encoding": encoding | {"tooltip": [text(role) for role in axes]}}

    colour = {"color": category("series")} if "series" in axes else {}
    along = {"axis": {"labelAngle": 0, "labelOverlap": True}}
    spec: Spec
    match kind:
        case "bar":
            spec = mark("bar", x=category("x", **along), y=field("y"), **colour)
        case "line" | "area":
            x = category("x", **along) if axes["x"].scale == "nominal" else field("x")
            # Unseen points are still there to hover over.
            point = len(records) <= MOST_POINTS_MARKED or "transparent"
            spec = mark({"type": kind, "point": point}, x=x, y=field("y"), **colour)
        case "scatter":
            free = {"scale": {"zero": False}}
            size = field("size", legend=None, scale={"range": [24, 300], "zero": False})
            spec = mark("circle", x=field("x", **free), y=field("y", **free), size=size, **colour)
        case "pie":
            spec = mark("arc", theta=field("y"), color=category("x"))
        case "histogram":
            spec = mark("bar", x=field("x", bin="binned"), x2={"field": "x2"}, y=field("y"))
        case "heat_map":
            spec = mark("rect", x=category("x", **along), y=category("series"), color=field("y"))
        case "box":
            named = {"title": title("median").removeprefix("median of ")}
            layers = [
                mark("rule", y=field("min", **named), y2={"field": "max"}),
                mark("bar", y=field("q1", **named), y2={"field": "q3"}),
                mark("tick", y=field("median", **named)),
            ]
            x = category("x", **along, scale={"paddingInner": 0.5, "paddingOuter": 0.25})
            spec = {"encoding": {"x": x}, "layer": layers}
        case _:
            spec = mark({"type": "text", "fontSize": 48, "fontWeight": 600}, text=text("y"))
            spec["title"] = title("y")
    return spec | {"data": {"values": records}}
