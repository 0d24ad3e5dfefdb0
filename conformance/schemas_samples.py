"""Twenty JSON schemas, in the styles of pydantic, zod and OpenAI's strict mode."""

from typing import Any

Schema = dict[str, Any]


def _strict(**properties: object) -> Schema:
    """An object that has just these properties."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | closed


def _string(**keywords: object) -> Schema:
    return {"type": "string"} | keywords


def _list(items: object, **keywords: object) -> Schema:
    return {"type": "array", "items": items} | keywords


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _pet(kind: str, **properties: object) -> Schema:
    """pydantic does not require a tag that has a default."""
    tag = {"kind": {"const": kind, "default": kind, "type": "string"}}
    return {"type": "object", "title": kind, "properties": tag | properties}


_INTEGER = {"type": "integer"}
_NUMBER = {"type": "number"}
_BOOLEAN = {"type": "boolean"}
_NULL = {"type": "null"}

SCHEMAS: dict[str, Schema] = {
    "person": _strict(name=_string(), age=_INTEGER | {"minimum": 0, "maximum": 130}),
    "optional properties": {
        "type": "object",
        "properties": {
            "id": _INTEGER,
            "identity": {"anyOf": [_string(maxLength=8), _NULL], "default": None},
            'clé "2"': _BOOLEAN,
            "note": {"type": ["string", "null"], "description": "Anything else."},
        },
        "required": ["identity"],
    },
    "enum": {"enum": ["yes", "yes, but", "naïve 😀", 1, 12, 1.5, None, [1, "a"], {"b": True}]},
    "integer": _INTEGER | {"exclusiveMinimum": -250, "maximum": 1017, "multipleOf": 7},
    "numbers": _strict(
        share=_NUMBER | {"exclusiveMinimum": 0, "exclusiveMaximum": 1},
        latitude=_NUMBER | {"minimum": -90, "maximum": 90},
        narrow=_NUMBER | {"minimum": 0.1, "maximum": 0.10001},
        free=_NUMBER,
    ),
    "lengths": _list(_string(minLength=3, maxLength=5), minItems=2, maxItems=4),
    "patterns": _strict(
        phone=_string(pattern=r"^\(\d{3}\) \d{3}-\d{4}$"),
        slug=_string(pattern="^[a-z]+(-[a-z]+)*$", minLength=4, maxLength=12),
        inside=_string(pattern="[A-Z]{2}", maxLength=6),
    ),
    "negated classes": _string(pattern=r"^\D\W[^\s\"]{1,3}\S$"),
    "lookaheads": _string(pattern=r"^(?=.*\d)(?!.*\.\.)[a-f\d.]{4,8}$"),
    "times": _strict(**{name: _string(format=name) for name in ("date", "time", "date-time")}),
    "addresses": _strict(**{name: _string(format=name) for name in ("email", "ipv4", "ipv6")}),
    "identifiers": _strict(id=_string(format="uuid"), link=_string(format="uri", maxLength=40)),
    "tuple": _list(False, prefixItems=[{"const": "at"}, _NUMBER, _BOOLEAN], minItems=2),
    "dictionary": {
        "type": "object",
        "properties": {"a": _NULL},
        "additionalProperties": _INTEGER,
        "propertyNames": {"pattern": "^[ab]{1,2}$"},
        "minProperties": 1,
        "maxProperties": 4,
    },
    "discriminated union": {
        "oneOf": [_ref("Cat"), _ref("Dog")],
        "discriminator": {"propertyName": "kind"},
        "$defs": {"Cat": _pet("cat", lives=_INTEGER), "Dog": _pet("dog", barks=_BOOLEAN)},
    },
    "overlapping branches": {
        "anyOf": [
            _strict(value=_string(maxLength=3), unit={"enum": ["m", "km"]}),
            _strict(value=_string(minLength=2), exact=_BOOLEAN),
            _list({"oneOf": [_INTEGER | {"maximum": 9}, _NUMBER | {"minimum": 9.5}]}),
        ]
    },
    "allOf": {
        "allOf": [_ref("Base"), {"properties": {"n": {"maximum": 20}}, "required": ["n", "extra"]}],
        "$defs": {"Base": {"type": "object", "properties": {"n": _INTEGER | {"minimum": 15}}}},
    },
    "tree": _strict(leaf=_BOOLEAN, children=_list({"$ref": "#"}, maxItems=2)),
    "steps": _strict(steps=_list(_ref("Step"), minItems=1), answer=_string())
    | {"$defs": {"Step": _strict(reason=_string(), next={"anyOf": [_ref("Step"), _NULL]})}},
    "any JSON": {},
}
