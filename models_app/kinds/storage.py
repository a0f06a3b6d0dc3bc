"""Frozen dataclasses to JSON and one block of bytes, and back, with no pickle. docs/model-files.md has the format.

A field may hold None, bool, int, float, str, bytes, a datetime or an enum; a numpy array, a CSR array, or a polars
frame or series; or a tuple, list, frozenset, dict or dataclass of those. A field with `init=False` is not stored.
The names of dataclasses and of their fields are part of the format. A new field needs a default.
"""

import dataclasses
import enum
import io
import math
import typing
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
import orjson
import polars as pl
from scipy import sparse

from models_app.report import Public

_ALIGNMENT = 64
_AS_THEY_ARE = {str, int, bool, type(None)}
_ARRAY_KINDS = "biufmMU"


def encode(value: Any) -> tuple[bytes, bytearray]:
    """The value's structure as JSON, and the bulk data to which that refers."""
    writer = _Writer()
    return orjson.dumps(writer.node(value)), writer.block


def decode(root_type: Any, structure: bytes, block: bytes | bytearray) -> Any:
    """The reverse of `encode`. It builds only the classes that `root_type` leads to through its annotations."""
    value = _Reader(_classes_within(root_type), bytearray(block)).value(orjson.loads(structure))
    if not isinstance(value, root_type):
        raise TypeError(f"Expected {root_type}, found {type(value)}.")
    return value


class _Writer:
    def __init__(self) -> None:
        self.block = bytearray()

    def place(self, content: Any) -> list[int]:
        self.block += bytes(-len(self.block) % _ALIGNMENT)
        start = len(self.block)
        self.block += content
        return [start, len(self.block)]

    def nodes(self, values: Any) -> list[Any]:
        return list(values) if set(map(type, values)) <= _AS_THEY_ARE else [self.node(value) for value in values]

    def node(self, value: Any) -> Any:
        if type(value) in _AS_THEY_ARE:
            return value
        match value:
            case np.generic():
                return self.node(value.item())
            case float():
                return value if math.isfinite(value) else {"$": "float", "value": repr(value)}
            case tuple():
                return self.nodes(value)
            case list() | frozenset():
                return {"$": type(value).__name__, "items": self.nodes(value)}
            case dict():
                return {"$": "dict", "keys": self.nodes(value), "items": self.nodes(value.values())}
            case Public():
                return {"$": "public", "value": str(value)}
            case enum.Enum():
                return {"$": type(value).__name__, "value": value.value}
            case datetime():
                return {"$": "time", "value": value.isoformat()}
            case bytes():
                return {"$": "bytes", "at": self.place(value)}
            case np.ndarray() if value.dtype.kind in _ARRAY_KINDS:
                at = self.place(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
                return {"$": "array", "dtype": value.dtype.str, "shape": value.shape, "at": at}
            case sparse.csr_array():
                parts = self.nodes((value.data, value.indices, value.indptr))
                return {"$": "csr", "shape": self.nodes(value.shape), "items": parts}
            case pl.Series():
                return {**self.node(value.to_frame()), "$": "series"}
            case pl.DataFrame():
                parquet = io.BytesIO()
                value.write_parquet(parquet, compression="lz4", statistics=False)
                return {"$": "frame", "at": self.place(parquet.getbuffer())}
        if not dataclasses.is_dataclass(value):
            raise TypeError(f"A model cannot store {type(value)}.")
        stored = {each.name: self.node(getattr(value, each.name)) for each in dataclasses.fields(value) if each.init}
        return {"$": type(value).__name__, **stored}


@dataclasses.dataclass
class _Reader:
    classes: dict[str, Any]
    block: bytearray

    def bytes_at(self, node: dict[str, Any]) -> memoryview:
        start, stop = node["at"]
        return memoryview(self.block)[start:stop]

    def values(self, nodes: list[Any]) -> list[Any]:
        return nodes if {list, dict}.isdisjoint(map(type, nodes)) else [self.value(node) for node in nodes]

    def value(self, node: Any) -> Any:
        if isinstance(node, list):
            return tuple(self.values(node))
        if not isinstance(node, dict):
            return node
        match tag := node.pop("$"):
            case "float":
                return float(node["value"])
            case "list":
                return self.values(node["items"])
            case "frozenset":
                return frozenset(self.values(node["items"]))
            case "dict":
                return dict(zip(self.values(node["keys"]), self.values(node["items"]), strict=True))
            case "public":
                return Public(node["value"])
            case "time":
                return datetime.fromisoformat(node["value"])
            case "bytes":
                return bytes(self.bytes_at(node))
            case "array" if np.dtype(node["dtype"]).kind in _ARRAY_KINDS:
                return np.frombuffer(self.bytes_at(node), node["dtype"]).reshape(node["shape"])
            case "csr":
                matrix = sparse.csr_array(tuple(self.values(node["items"])), shape=tuple(node["shape"]))
                matrix.check_format(full_check=True)
                return matrix
            case "frame" | "series":
                frame = pl.read_parquet(bytes(self.bytes_at(node)))
                return frame if tag == "frame" else frame.to_series()
        built = self.classes[tag]
        if issubclass(built, enum.Enum):
            return built(node["value"])
        return built(**{name: self.value(part) for name, part in node.items()})


@cache
def _classes_within(root_type: Any) -> dict[str, type]:
    found: dict[str, type] = {}
    waiting = [root_type]
    while waiting:
        hint = waiting.pop()
        waiting += typing.get_args(hint)
        is_stored = isinstance(hint, type) and (dataclasses.is_dataclass(hint) or issubclass(hint, enum.Enum))
        if not is_stored or found.get(hint.__name__) is hint:
            continue
        if found.setdefault(hint.__name__, hint) is not hint:
            raise TypeError(f"Two stored classes are both named {hint.__name__}.")
        if dataclasses.is_dataclass(hint):
            hints = typing.get_type_hints(hint)
            waiting += [hints[each.name] for each in dataclasses.fields(hint) if each.init]
    return found
