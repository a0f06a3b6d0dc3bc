import pytest
from django.contrib.auth.models import User

from models_app.services import queues, teams
from tests.client import Api


@pytest.fixture
def jobs_run_at_once(db):
    """A queued job runs there and then, in the test's own process."""
    for name in queues.NAMES:
        queues.runner(name).huey.immediate = True


@pytest.fixture
def api(jobs_run_at_once):
    """The owner of a workspace."""
    return Api(User.objects.create_user("owner"))


@pytest.fixture
def workspace(api):
    return teams.home_of(api.user)


def _member(workspace, role):
    user = User.objects.create_user(role)
    workspace.memberships.create(user=user, role=role)
    return Api(user)


@pytest.fixture
def editor(workspace):
    return _member(workspace, "editor")


@pytest.fixture
def viewer(workspace):
    return _member(workspace, "viewer")


@pytest.fixture
def outsider(jobs_run_at_once):
    """Staff, to show that this opens no doors."""
    return Api(User.objects.create_superuser("outsider"))
