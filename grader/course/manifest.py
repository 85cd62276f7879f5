"""Reads an author's TOML files, so that every error names the file and the key."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from grader.messages import fault
from simulator.errors import KernelError

_REQUIRED: Any = object()
_KINDS = {str: "toml-text", int: "toml-integer", list: "toml-list", dict: "toml-table"}


class Table:
    def __init__(self, file: Path, data: dict[str, Any], prefix: str = "") -> None:
        self.file, self.data, self.prefix = file, data, prefix

    @classmethod
    def read(cls, file: Path) -> "Table":
        try:
            return cls(file, tomllib.loads(file.read_text(encoding="utf-8-sig")))
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error)
            raise fault("usage.manifest-unreadable", file=str(file), reason=reason) from None

    def error(self, variant: str, key: str, /, **fields: Any) -> KernelError:
        return fault(f"usage.manifest-{variant}", file=str(self.file), key=self.prefix + key, **fields)

    def only(self, keys: Collection[str]) -> "Table":
        for key in self.data:
            if key not in keys:
                raise self.error("unknown-key", key, known=list(keys))
        return self

    def get(self, key: str, kind: type, default: Any = _REQUIRED) -> Any:
        if key not in self.data:
            if default is _REQUIRED:
                raise self.error("missing-key", key)
            return default
        if type(self.data[key]) is not kind:
            raise self.error("wrong-type", key, kind=_KINDS[kind])
        return self.data[key]

    def choice(self, key: str, choices: Collection[Any], default: Any = _REQUIRED) -> Any:
        value = self.get(key, type(next(iter(choices))), default)
        if key in self.data and value not in choices:
            raise self.error("bad-choice", key, value=value, choices=list(choices))
        return value

    def texts(self, key: str) -> list[str]:
        values = self.get(key, list)
        if not values or not all(isinstance(value, str) for value in values):
            raise self.error("wrong-type", key, kind="toml-texts")
        return values

    def table(self, key: str) -> "Table":
        return Table(self.file, self.get(key, dict, {}), f"{self.prefix}{key}.")

    def tables(self, *keys: str) -> dict[str, "Table"]:
        """Returns every table in this one, by name. Each may hold only the given keys."""
        return {name: self.table(name).only(keys) for name in self.data}
