"""DuckDB's types, and how Spark holds their values."""

from dataclasses import dataclass
from typing import Any

from prepline.errors import PreplineError

Json = dict[str, Any]  # a part of the plan that DuckDB has bound


class Refused(PreplineError):
    """Spark cannot do this with the same meaning."""

    def __init__(self, what: str) -> None:
        self.what = what
        super().__init__(
            f"Spark cannot give the same result as DuckDB for {what}. Do without it, or run the "
            "flow with the engine duckdb."
        )


# Each type's kind, which picks among a function's forms, and the type that holds it.
_HELD_AS = {
    "NULL": ("null", "INT"),
    "BOOLEAN": ("boolean", "BOOLEAN"),
    "TINYINT": ("integer", "TINYINT"),
    "SMALLINT": ("integer", "SMALLINT"),
    "INTEGER": ("integer", "INT"),
    "BIGINT": ("integer", "BIGINT"),
    "HUGEINT": ("integer", "DECIMAL(38,0)"),
    "UTINYINT": ("unsigned", "SMALLINT"),
    "USMALLINT": ("unsigned", "INT"),
    "UINTEGER": ("unsigned", "BIGINT"),
    "UBIGINT": ("unsigned", "DECIMAL(20,0)"),
    "FLOAT": ("single", "FLOAT"),
    "DOUBLE": ("float", "DOUBLE"),
    "VARCHAR": ("text", "STRING"),
    "UUID": ("uuid", "STRING"),
    "JSON": ("json", "STRING"),
    "BLOB": ("blob", "BINARY"),
    "DATE": ("date", "DATE"),
    "TIMESTAMP": ("timestamp", "TIMESTAMP_NTZ"),
    "TIMESTAMP WITH TIME ZONE": ("zoned", "TIMESTAMP_LTZ"),
    # Spark has no such types: microseconds since midnight, and nanoseconds since 1970.
    "TIME": ("time", "BIGINT"),
    "TIMESTAMP_NS": ("nanoseconds", "BIGINT"),
    "INTERVAL": ("interval", "STRUCT<months: BIGINT, days: BIGINT, micros: BIGINT>"),
}
_NOT_NATIVE = {"null", "unsigned", "uuid", "json", "time", "nanoseconds", "interval"}


@dataclass(frozen=True)
class Type:
    id: str
    width: int = 0
    scale: int = 0
    parts: tuple[tuple[str, "Type"], ...] = ()  # a struct's fields, or a list's one item

    @classmethod
    def of(cls, bound: Json) -> "Type":
        info = bound.get("type_info") or {}
        if info.get("alias") or info.get("collation"):
            return cls(info.get("alias") or "collated text")
        parts = [(part["first"], part["second"]) for part in info.get("child_types") or ()]
        parts += [("", info["child_type"])] if "child_type" in info else []
        typed = tuple((name, cls.of(part)) for name, part in parts)
        return cls(bound["id"], info.get("width", 0), info.get("scale", 0), typed)

    @property
    def item(self) -> "Type":
        return self.parts[0][1]

    @property
    def kind(self) -> str:
        return _HELD_AS[self.id][0] if self.id in _HELD_AS else self.id.lower()

    @property
    def spark(self) -> str:
        match self.id:
            case "DECIMAL":
                return f"DECIMAL({self.width},{self.scale})"
            case "LIST":
                return f"ARRAY<{self.item.spark}>"
            case "STRUCT" if all(field for field, _ in self.parts):
                return f"STRUCT<{', '.join(f'{name(n)}: {t.spark}' for n, t in self.parts)}>"
            case known if known in _HELD_AS:
                return _HELD_AS[known][1]
        raise Refused(f"the type {self.id}")

    @property
    def is_native(self) -> bool:
        """Whether both engines have the type, and so keep it alike in a Parquet file."""
        is_own = self.id in ("DECIMAL", "LIST", "STRUCT") or self.id in _HELD_AS
        is_own = is_own and self.kind not in _NOT_NATIVE and self.id != "HUGEINT"
        return is_own and all(part.is_native for _, part in self.parts)


BOOLEAN, BIGINT, DOUBLE, TEXT = Type("BOOLEAN"), Type("BIGINT"), Type("DOUBLE"), Type("VARCHAR")
TIMESTAMP = Type("TIMESTAMP")


def name(text: str) -> str:
    return "`" + text.replace("`", "``") + "`"
