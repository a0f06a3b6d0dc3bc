"""What a user has said about how to read a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from models_app.compute.errors import InputError, listed

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class Overrides:
    """None leaves the matter to the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    sheet: str | None = None
    missing: list[str] | None = None
    dates: str | None = None
    case: str | None = None
    layout: str | None = None
    skip: int | None = None
    keep_rows: bool | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any] | None) -> "Overrides":
        chosen = dict(given or {})
        if delimiter := chosen.get("delimiter"):
            delimiter = chosen["delimiter"] = {**DELIMITERS, "\\t": "\t"}.get(delimiter.lower(), delimiter)
            if len(delimiter) > 1 or delimiter in '"\r\n\0':
                raise InputError(f"Give the separator as one character, or as {listed(DELIMITERS)}.", "delimiter")
        return cls(**chosen)
