"""Short ways to write DPE definitions, for tests and benchmarks."""

import json
from xml.etree.ElementTree import Element, SubElement, tostring


def _node(kind, name, settings):
    return kind, {"name": name, "label": name.replace("_", " "), **settings}


def _parts(text, *keys):
    """`a:b c` as [{first key: a, second key: b}, {first key: c}]."""
    split = (zip(keys, item.split(":"), strict=False) for item in text.split())
    return [{key: part for key, part in item if part} for item in split]


def source(name, of, fields, **more):
    """Fields are NAME[:TYPE[:ALIAS]]."""
    listed = [{"alias": f["name"]} | f for f in _parts(fields, "name", "dataType", "alias")]
    settings = {"sourceName": of, "type": "StandardObject", "fields": listed}
    return _node("datasources", name, settings | more)


def where(name, of, *criteria, logic=None, **more):
    """A criterion is (field, operator[, value or $variable[, sequence]])."""
    listed = []
    for number, (field, operator, *rest) in enumerate(criteria, 1):
        value, sequence = [*rest, None, None][0], (rest[1:] or [number])[0]
        given = {"inputVariable": value[1:]} if str(value).startswith("$") else {"value": value}
        listed.append(
            {"sourceFieldName": field, "operator": operator, "sequence": sequence} | given
        )
    logic = logic or " AND ".join(str(item["sequence"]) for item in listed)
    settings = {"sourceName": of, "criteria": listed, "filterCondition": logic}
    return _node("filters", name, settings | more)


def join(name, type, left, right, keys, fields, **more):
    """Keys are LEFT:RIGHT, and fields NODE:FIELD[:ALIAS]."""
    listed = _parts(fields, "sourceName", "sourceFieldName", "alias")
    settings = {
        "type": type,
        "primarySourceName": left,
        "secondarySourceName": right,
        "joinKeys": _parts(keys, "primarySourceFieldName", "secondarySourceFieldName"),
        "fields": [{"alias": field["sourceFieldName"]} | field for field in listed],
    }
    return _node("joins", name, settings | more)


def aggregate(name, of, group_by, fields):
    """Fields are FUNCTION:FIELD:ALIAS."""
    listed = _parts(fields, "aggregateFunction", "sourceFieldName", "alias")
    settings = {"sourceName": of, "groupBy": group_by.split(), "fields": listed}
    return _node("aggregates", name, settings)


def formulas(name, of, fields, **more):
    """`fields` maps ALIAS:TYPE[:PLACES] to its formula."""
    listed = [
        _parts(field, "alias", "dataType", "decimalPlaces")[0] | {"expression": formula}
        for field, formula in fields.items()
    ]
    settings = {"sourceName": of, "transformationType": "Expression", "expressionFields": listed}
    return _node("transforms", name, settings | more)


def relative(name, of, partition, order, fields):
    window = {"partitionBy": partition.split(), "orderBy": _parts(order, "name", "orderType")}
    return formulas(name, of, fields, transformationType="ComputeRelative", **window)


def drop(name, of, fields):
    dropped = _parts(fields, "sourceFieldName")
    settings = {"sourceName": of, "transformationType": "Slice", "droppedFields": dropped}
    return _node("transforms", name, settings)


def writeback(name, of, operation, target, mapping, **more):
    """`mapping` is SOURCE:TARGET[:RELATIONSHIP:PARENT]."""
    fields = _parts(mapping, "sourceFieldName", "targetFieldName", "relationshipName", "parentName")
    settings = {"sourceName": of, "operationType": operation, "targetObjectName": target}
    return _node("writebacks", name, settings | {"fields": fields} | more)


def variable(name, type, default=None):
    return _node("parameters", name, {"dataType": type, "defaultValue": default})


def other(kind, name, **settings):
    return _node(kind, name, settings)


def metadata(*nodes, **root):
    lists = {}
    for kind, settings in nodes:
        lists.setdefault(kind, []).append(settings)
    return {"label": "Trial", **lists, **root}


def as_json(body):
    return json.dumps({"FullName": "Trial", "Metadata": body})


def as_xml(body):
    def fill(element, data):
        for key, value in sorted(data.items()):
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, dict):
                    fill(SubElement(element, key), item)
                elif item is not None:
                    spelt = item if isinstance(item, str) else json.dumps(item)
                    SubElement(element, key).text = spelt
        return element

    root = Element("BatchCalcJobDefinition", xmlns="http://soap.sforce.com/2006/04/metadata")
    return tostring(fill(root, body), encoding="unicode")
