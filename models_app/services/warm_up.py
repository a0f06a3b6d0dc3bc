"""Loads every kernel before the first user needs it, compiling those that have never been compiled here."""

import logging
import threading
import time

from django.conf import settings

from models_app.intake.read import read_text
from models_app.studies.registry import KINDS

# Loading compiled kernels takes a few seconds. Anything longer is compiling, which the site does not wait for.
_PATIENCE_SECONDS = 20

logger = logging.getLogger(__name__)


def warm_up(seconds: float = float("inf")) -> None:
    deadline = time.monotonic() + seconds
    _warm_up_reading()
    for kind in KINDS.values():
        if time.monotonic() < deadline:
            kind.warm_up()


def _warm_up_reading() -> None:
    """Only a long table is read by kernels."""
    read_text("case,step\n" + "1,a\n2,b\n" * 15_000)


def warm_up_for_a_moment(then_go_on: bool) -> None:
    """One process goes on compiling in the background, and the others later find its work on disk."""
    if settings.WARM_UP:
        thread = threading.Thread(target=warm_up, args=[] if then_go_on else [_PATIENCE_SECONDS / 4], daemon=True)
        thread.start()
        thread.join(_PATIENCE_SECONDS)
        if thread.is_alive() and then_go_on:
            logger.info("Compiling for this machine, once. Until that ends, some first answers are slow.")
