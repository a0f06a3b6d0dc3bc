"""Log lines that hold no secret link and none of the users' data."""

import logging
import re
import traceback
from typing import Any

_SECRET_IN_PATH = re.compile(r"(/(?:shared|join|welcome|reset/key)/)[^/\s?\"']+")
_QUERY = re.compile(r"(?<=/)\?\S+")


class WithoutRepeats(logging.Filter):
    """A worker that has lost its database would otherwise say so twenty times a second."""

    last = ("", 0.0)

    def filter(self, record: logging.LogRecord) -> bool:
        message, when = self.last
        if record.getMessage() == message and record.created < when + 30:
            return False
        self.last = (record.getMessage(), record.created)
        return True


class DiscreetFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _QUERY.sub("", _SECRET_IN_PATH.sub(r"\1…", super().format(record)))

    def formatException(self, exc_info: Any) -> str:
        """Where it failed and with what type of error. The error's own message may quote a user's values."""
        kind, error, trace = exc_info
        cause = f": {error.strerror}" if isinstance(error, OSError) else ""
        return f"{''.join(traceback.format_tb(trace))}{kind.__module__}.{kind.__name__}{cause}"
