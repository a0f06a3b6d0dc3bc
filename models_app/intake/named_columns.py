"""Codes as a column of names."""

from collections.abc import Sequence

import polars as pl

from models_app.compute.arrays import Ints

_FEW_ROWS = 200


def named_column(heading: str, names: Sequence[str | None], codes: Ints) -> pl.Series:
    """A call to polars takes as long as looking up a few hundred names in Python."""
    if len(codes) <= _FEW_ROWS:
        return pl.Series(heading, [names[code] for code in codes.tolist()], pl.String)
    return pl.Series(heading, names, pl.String).gather(codes)
