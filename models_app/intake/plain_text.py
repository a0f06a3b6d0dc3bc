"""The text of a file: made regular, and judged by its start."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models_app.intake.draft import PADDING

SAMPLED_ROWS = 200
COMMENT = "# "

_SAMPLE_BYTES = 1 << 16
_FIRST_COMBINING_BYTE = 0xCC
_FENCE = re.compile(rb"\s*```\w*\n(.*\n)```\s*", re.DOTALL)
# A no-break space, unless it parts the thousands of a number.
_HARD_SPACE = re.compile(rb"\xc2\xa0(?:(?![0-9]{3})|(?<![0-9]..))")
_COMMENTS = re.compile(rb'(?:[ \t\r]*\n|"?(?:#+[ \t\r]|#+(?=\n)|//|% ).*\n)*')
_FEW_LINES = re.compile(rb"(?:.*\n?){8}")
_BRACKETED = re.compile(r'(?=.*[,; ])[(\[]+[^()\[\]{}"]*[)\]]+,?')
_HASHED_LINES = re.compile(rb"(?:[ \t\r]*\n|#.*\n)*")


@dataclass(frozen=True)
class PlainText:
    """UTF-8 with composed accents, whose lines end in LF.

    In a large file a CR may stand before it, since taking those out would cost more than cutting the cells.
    """

    data: bytes

    @classmethod
    def of(cls, data: bytes) -> "PlainText":
        data = data.removeprefix(b"\xef\xbb\xbf")
        if len(data) <= _SAMPLE_BYTES or re.search(rb"\r[^\n]", data[: 16 * _SAMPLE_BYTES]) or data.startswith(b"```"):
            data = plain_line_ends(data)
        if b"\xc2" in data:
            data = _HARD_SPACE.sub(b" ", data)
        if not data.isascii() and np.frombuffer(data, np.uint8).max() >= _FIRST_COMBINING_BYTE:
            data = unicodedata.normalize("NFC", data.decode()).encode()
        fenced = _FENCE.fullmatch(data)
        return cls(fenced[1] if fenced else data)

    @cached_property
    def sample(self) -> str:
        """The first lines, and at least a few of them where they are long."""
        few_lines = _length(_FEW_LINES, memoryview(self.data)[: 64 * _SAMPLE_BYTES])
        start = self.data[: max(_SAMPLE_BYTES, few_lines)]
        if len(self.data) > len(start) and start.count(b"\n") > 1:
            start = start[: start.rindex(b"\n")].rstrip(b"\r")
        return plain_line_ends(start).decode(errors="ignore")

    @property
    def is_sampled(self) -> bool:
        return len(self.data) > _SAMPLE_BYTES

    @cached_property
    def all_lines(self) -> list[str]:
        return [line.strip(PADDING) for line in self.sample.split("\n", SAMPLED_ROWS)[:SAMPLED_ROWS]]

    @cached_property
    def lines(self) -> list[str]:
        """The first lines that are neither blank nor comments."""
        return [line for line in self.all_lines if line and not line.startswith(COMMENT)] or self.all_lines[:1]

    def below(self, lines: int) -> "PlainText":
        return PlainText(b"".join(self.data.split(b"\n", lines)[lines:]))

    def without_brackets(self) -> "PlainText":
        """Rows that were typed or printed as (1, 2), [1 2] or ['a', 'b'], without their brackets and quotes."""
        if not all(map(_BRACKETED.fullmatch, self.lines)):
            return self
        return PlainText(re.sub(rb"(?m)^[ \t]*[(\[]+ *| *[)\]]+,?[ \t\r]*$|\B'|'\B", b"", self.data))

    def without_leading_comments(self) -> tuple[list[str], "PlainText"]:
        """A line such as '#ff0000' is a comment only where no later one begins so."""
        end = _length(_HASHED_LINES, self.data)
        if not end or end == len(self.data) or re.search(rb"(?m)^#\S", self.data[end : end + _SAMPLE_BYTES]):
            end = _length(_COMMENTS, self.data)
        comments = [line for line in self.data[:end].decode().split("\n") if line.strip()]
        return comments, PlainText(self.data[end:]) if end else self


def plain_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _length(pattern: re.Pattern[bytes], data: bytes | memoryview) -> int:
    return match.end() if (match := pattern.match(data)) else 0
