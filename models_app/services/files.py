"""Bulk data in Django's storage. A file is written once, under a new key, before any row refers to it."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

FOLDERS = ("uploads", "tables", "models", "reports")


class _Movable(File):
    """Tells Django that it may move the file rather than copy it."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def store(folder: str, content: File) -> str:
    return default_storage.save(f"{folder}/{uuid.uuid4().hex}", content)


def store_upload(upload: Any) -> dict[str, str]:
    return {"name": upload.name, "key": store("uploads", upload)}


def store_path(folder: str, path: Path) -> str:
    with path.open("rb") as content:
        return store(folder, _Movable(content, str(path)))


@contextmanager
def scratch_path() -> Iterator[Path]:
    """A path to write to, which is gone afterwards."""
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH) as folder:
        yield Path(folder) / "file"


def chunks(key: str) -> Iterator[bytes]:
    return chunks_of(local_path(key).open("rb"))


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from File(file).chunks(2**20)


def local_path(key: str) -> Path:
    """Where this machine can read the file. One that is stored elsewhere is fetched once."""
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(key))
    copy: Path = settings.SCRATCH / key.replace("/", "-")
    if not copy.exists():
        with scratch_path() as draft:
            with default_storage.open(key) as remote, draft.open("wb") as local:
                copyfileobj(remote, local)
            draft.replace(copy)
    copy.touch()
    return copy
