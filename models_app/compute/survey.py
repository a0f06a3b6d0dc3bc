"""One pass over delimited text that tells whether any of its cells could need tidying."""

import numpy as np

from models_app.compute.arrays import Ints
from models_app.compute.jit import kernel

_QUOTE, _NEWLINE, _RETURN, _SPACE = b'"\n\r '
_BLOCK = 2**15


def has_tidy_cells(data: bytes, delimiter: int, rows: int) -> bool:
    """Whether no cell of these rows is quoted but empty, holds a line end, or has a blank ASCII byte at either end.

    False may be a false alarm.
    """
    codes = np.frombuffer(data, np.uint8)
    if not len(codes) or any(end <= _SPACE and end not in (_NEWLINE, delimiter) for end in (data[0], data[-1])):
        return False
    suspects, newlines = _survey(codes, np.uint8(delimiter))
    return not suspects and newlines + (data[0] == _NEWLINE) + (data[-1] != _NEWLINE) == rows


@kernel
def _survey(codes: Ints, delimiter: np.uint8) -> tuple[bool, int]:
    """Counts in 16 bits, a block at a time, so that a SIMD register holds many bytes."""
    quote, newline, return_, space = np.uint8(_QUOTE), np.uint8(_NEWLINE), np.uint8(_RETURN), np.uint8(_SPACE)
    suspects, newlines = np.uint8(0), 0
    for start in range(0, len(codes) - 1, _BLOCK):
        lefts, rights = codes[start : start + _BLOCK], codes[start + 1 : start + _BLOCK + 1]
        seen = np.uint16(0)
        for place in range(len(rights)):
            left, right = lefts[place], rights[place]
            left_ends = (left == delimiter) | (left == newline) | (left == return_)
            right_ends = (right == delimiter) | (right == newline) | (right == return_)
            padded = (left_ends | (left == quote)) & (right <= space) & ~right_ends
            padded |= (right_ends | (right == quote)) & (left <= space) & ~left_ends
            odd = ((left == return_) & (right != newline)) | ((left == quote) & (right == quote))
            suspects = np.uint8(suspects | np.uint8(padded | odd))
            seen = np.uint16(seen + np.uint16(right == newline))
        newlines += int(seen)
    return bool(suspects), newlines
