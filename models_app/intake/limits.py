"""How much a file may hold. Each limit can be set in the environment."""

import os
from dataclasses import dataclass

from models_app.compute.errors import InputError

_MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str

    @property
    def most(self) -> int:
        return int(os.environ.get(self.variable) or self.default)

    def check(self, amount: int, subject: str) -> None:
        if amount > self.most:
            raise InputError(
                f"{subject} is past the limit of {self.most:,} {self.unit}. "
                f"An administrator can raise it with {self.variable}."
            )


UPLOAD_BYTES = Limit("MARKOVSITE_MAX_UPLOAD_BYTES", 1_000 * _MEGABYTE, "bytes")
UNPACKED_BYTES = Limit("MARKOVSITE_MAX_UNPACKED_BYTES", 2_000 * _MEGABYTE, "bytes")
COLUMNS = Limit("MARKOVSITE_MAX_COLUMNS", 10_000, "columns")
CELLS = Limit("MARKOVSITE_MAX_CELLS", 500_000_000, "cells")
CELL_BYTES = Limit("MARKOVSITE_MAX_CELL_BYTES", 300 * _MEGABYTE, "bytes in a cell")
