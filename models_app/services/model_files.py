"""A fitted model as a stored file."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

from models_app.kinds import storage
from models_app.kinds.contract import Kind
from models_app.models import Version
from models_app.services import files, memory

FORMAT = 1
STRUCTURE, BLOCK = "model.json", "data.bin"

# Python's objects, and what a model works out and keeps, take more room than its file.
_GROWTH_IN_MEMORY = 3


def store_model(model: Any) -> str:
    structure, block = storage.encode(model)
    with files.scratch_path() as path:
        with ZipFile(path, "w") as archive:
            archive.writestr(STRUCTURE, structure)
            archive.writestr(BLOCK, block)
        return files.store_path("models", path)


def load_model(kind: Kind[Any], version: Version) -> Any:
    return memory.recall(version.model_key, lambda: _read(kind, files.local_path(version.model_key)))


def _read(kind: Kind[Any], path: Path) -> tuple[Any, int]:
    with ZipFile(path) as archive:
        model = storage.decode(kind.model, archive.read(STRUCTURE), archive.read(BLOCK))
    return model, path.stat().st_size * _GROWTH_IN_MEMORY
