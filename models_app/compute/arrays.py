"""Names for the array types that the algorithms pass around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def plain(values: Any, dtype: Any) -> NDArray[Any]:
    """An array that is contiguous and writable, since a kernel compiles anew for one that is not."""
    return np.require(values, dtype, ["C", "W"])


def read_only(values: Any, dtype: Any) -> NDArray[Any]:
    """For a kernel that takes arrays from polars, which are read-only: it takes all that way, and none is copied."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view
