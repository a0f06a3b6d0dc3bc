"""Bytes to text, for every reader."""

import codecs
import contextlib
import gzip
import io
import zlib

import chardet

from models_app.compute.errors import InputError, quoted
from models_app.intake.limits import UNPACKED_BYTES

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("windows-1252", "windows-1251", "gb18030", "big5", "cp932", "cp949"),
)
# A file with a few accents or symbols scores about the same in every encoding, and is far more often Western.
_PRIORS = {"Windows-1252": 1.5}
_CHUNK = 1 << 24
_BLOCK = 1 << 12
_EVIDENCE = 1 << 18


def unpack(content: bytes) -> bytes:
    """The content itself, or what it holds if it is gzipped."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as packed:
            while chunk := packed.read(_CHUNK):
                UNPACKED_BYTES.check(unpacked.tell() + len(chunk), "Unpacked, the file")
                unpacked.write(chunk)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("The gzip file is damaged or cut short.") from error
    return unpacked.getvalue()


def encoding_of(content: bytes) -> str:
    """Judged where the file stops being plain ASCII, which may be far from its start."""
    blocks = range(0, 0 if content.isascii() else len(content), _BLOCK)
    start = next((block for block in blocks if not content[block : block + _BLOCK].isascii()), 0)
    # Without the line ends, chardet would take a last accent for UTF-8 that was cut short.
    evidence = content[start : start + _EVIDENCE + 4] + b"\n\n" * (content[-1] > 127)
    guesses = chardet.detect_all(evidence, ignore_threshold=True, max_bytes=_EVIDENCE, include_encodings=ENCODINGS)
    best = max(guesses, key=lambda guess: guess["confidence"] * _PRIORS.get(guess["encoding"] or "", 1))
    if best["encoding"] is None:
        raise InputError("The file is not text, or any format that can be read here. If it is text, name its encoding.")
    return codecs.lookup(best["encoding"]).name


def decode(content: bytes, encoding: str | None = None) -> str:
    """The text of a file, which may be gzipped."""
    content = unpack(content)
    if not content:
        return ""
    encoding = encoding or encoding_of(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"There is no encoding {quoted(encoding)}.", "encoding") from error
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"Line {line:,} is not {encoding} text. Choose another encoding.", "encoding") from error


def as_utf8(content: bytes, encoding: str) -> bytes:
    """The content in UTF-8, and not copied if it is in that already."""
    if encoding in ("ascii", "utf-8"):
        # Checked a piece at a time, since the text as a whole would take longer to lay out in memory than to check.
        pieces = (content[start : start + _EVIDENCE] for start in range(0, len(content), _EVIDENCE))
        with contextlib.suppress(UnicodeError):
            if content.isascii() or all(codecs.iterdecode(pieces, encoding)):
                return content
    return decode(content, encoding).encode(errors="replace")
