"""Bytes to text, for every reader."""

import codecs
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
    if content[-1] > 127:  # chardet would take a last accent for UTF-8 that was cut short.
        content += b"\n\n"
    guesses = chardet.detect_all(content, ignore_threshold=True, max_bytes=len(content), include_encodings=ENCODINGS)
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
