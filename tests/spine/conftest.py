import pytest

from models_app.kinds.contract import Cost
from models_app.services import dispatch, queues
from tests.server import new_database


@pytest.fixture
def everything_is_a_job(monkeypatch, jobs_run_at_once):
    monkeypatch.setattr(dispatch, "INLINE", Cost(-1, -1))


@pytest.fixture
def stalled(monkeypatch):
    """Call it, and from then on all work is queued, and stays so until the test runs it."""

    def stall():
        monkeypatch.setattr(dispatch, "INLINE", Cost(-1, -1))
        monkeypatch.setattr(dispatch, "_PATIENCE_SECONDS", 0)
        monkeypatch.setattr(queues, "send", lambda *arguments, **options: None)

    return stall


@pytest.fixture
def empty_database():
    """The address of a new database on the PostgreSQL that the tests run on, or "" for SQLite."""
    with new_database() as url:
        yield url
