"""The JSON that every command saves."""

from typing import Any

import msgspec

FORMAT = 3


def to_json(**members: Any) -> str:
    """Write JSON, indented for reading, with lists of numbers on one line, and a `record` on one line."""
    record = members.pop("record", None)
    lines = _members(msgspec.to_builtins({"format": FORMAT, **members}), "  ")
    if record:
        lines.append('  "record": ' + msgspec.json.encode(record).decode())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _members(value: dict[str, Any], indent: str) -> list[str]:
    return [f"{indent}{_indented(key, indent)}: {_indented(item, indent)}" for key, item in value.items()]


def _indented(value: Any, indent: str) -> str:
    deeper = indent + "  "
    if isinstance(value, dict) and value:
        return "{\n" + ",\n".join(_members(value, deeper)) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(deeper + _indented(item, deeper) for item in value) + f"\n{indent}]"
    return msgspec.json.encode(value).decode()
