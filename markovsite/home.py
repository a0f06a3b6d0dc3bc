"""The folder in which an installation keeps its database, files and secret key."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def prepare(home: Path) -> Path:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in ("scratch", "static"):
        (home / folder).mkdir(exist_ok=True)
    return home.resolve()


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # Linked into place whole, so that processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text()
