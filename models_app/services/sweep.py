"""Removes expired results, and the files that no row refers to."""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.utils import timezone

from models_app.models import Dataset, Invitation, Job, SavedModel, Version
from models_app.services import files
from models_app.services.limits import JOB_SECONDS, RESULT_DAYS

_HELD = "sweep/held"
_HOUR = 3600

logger = logging.getLogger(__name__)


def is_due() -> bool:
    """True once an hour, for one of all the workers."""
    return not cache.get(_HELD) and cache.add("sweep/done", True, _HOUR)


@contextmanager
def held_off() -> Iterator[None]:
    """Keeps every file in place, for a backup whose rows may refer to some that have since been deleted."""
    cache.set(_HELD, True, 24 * _HOUR)
    try:
        yield
    finally:
        cache.delete(_HELD)


def keys_in_use() -> Iterator[str]:
    for originals, *keys in Dataset.objects.values_list("originals", "table_key", "report_key").iterator():
        yield from filter(None, [*keys, *(original["key"] for original in originals)])
    for upload, *keys in Version.objects.values_list("upload", "model_key", "report_key").iterator():
        yield from filter(None, [*keys, upload.get("key")])
    for upload, report_key in Job.objects.values_list("upload", "report_key").iterator():
        yield from filter(None, [report_key, upload.get("key")])


def sweep() -> None:
    now = timezone.now()
    expired = Job.objects.filter(finished__lt=now - timedelta(days=RESULT_DAYS.most))
    for item in (Dataset, SavedModel):
        expired = expired.exclude(pk__in=item.objects.exclude(job=None).values_list("job", flat=True))
    expired.defer("arguments").delete()
    Invitation.objects.filter(expires__lt=now).delete()
    SessionStore.clear_expired()

    in_use, removed = set(keys_in_use()), 0
    for folder in files.FOLDERS:
        with suppress(FileNotFoundError):
            for key in {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]} - in_use:
                if default_storage.get_modified_time(key) < _too_old_to_be_claimed():
                    default_storage.delete(key)
                    removed += 1
    logger.info("Swept %d unused files", removed)


def _too_old_to_be_claimed() -> datetime:
    """A file is stored before its row, so a young one may yet be claimed by a job that is still running."""
    return timezone.now() - timedelta(seconds=2 * JOB_SECONDS.most)


def keep_scratch_clear() -> None:
    """Each machine has scratch space of its own, with the leavings of killed processes and its copies from a bucket."""
    while True:
        for path in settings.SCRATCH.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < _too_old_to_be_claimed().timestamp():
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
        time.sleep(_HOUR)
