"""Walks the whole URL configuration as every kind of caller. A route with no expectation here fails."""

import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from models_app.kinds.contract import Change, Question
from models_app.models import Caller, Dataset, Job, SavedModel
from models_app.services import answers, examples, items, sharing, teams
from models_app.studies.registry import KINDS, STUDIES
from tests.client import Api
from tests.spine.samples import LOG

# Each caller reaches the routes of its own rank and of those before it.
RANKS = ["anyone", "visitor", "signed in", "viewer", "editor", "owner"]
CALLERS = {"anonymous": "anyone", "visitor": "visitor", "outsider": "signed in", **{role: role for role in RANKS[3:]}}

READS = {"GET": "viewer"}
SAVES_A_COPY = {"POST": "viewer"}
WRITES = {"POST": "editor"}
OWN = {"GET": "signed in", "POST": "signed in"}
ITEM = {
    "list": OWN,
    "detail": {"GET": "viewer", "PATCH": "editor", "DELETE": "editor"},
    "cancel": WRITES,
    "table": READS,
    "figure": READS,
    "save-table": SAVES_A_COPY,
}
MODEL = ITEM | {
    "refit": WRITES,
    "history": READS,
    "restore": WRITES,
    "aliases": READS | WRITES,
    "compare": {"POST": "viewer"},
    "copy": SAVES_A_COPY,
    "links": {"GET": "editor", "POST": "editor"},
    "revoke": {"DELETE": "editor"},
    "export": READS,
}
API = {
    "datasets": ITEM | {"reread": WRITES, "original": READS} | {name: {"POST": "viewer"} for name in STUDIES},
    **{
        slug: MODEL
        | {f"run-{each.name}": WRITES if isinstance(each, Change) else {"POST": "viewer"} for each in kind.operations}
        for slug, kind in KINDS.items()
    },
    "models": {"list": OWN, "import-file": OWN},
    # A job is its asker's alone, and here the owner asked.
    "jobs": {name: dict.fromkeys(("GET", "POST"), "owner") for name in ITEM} | {"list": OWN},
    "shared": {name: dict.fromkeys(("GET", "POST"), "visitor") for name in ("detail", "table", "figure", "ask")},
    "bin": {"list": OWN, "detail": {"DELETE": "editor"}, "restore": WRITES},
    "tokens": {"list": OWN, "detail": {"DELETE": "owner"}},
    "workspaces": {
        "list": OWN,
        "join": OWN,
        "detail": {"GET": "viewer", "PATCH": "owner"},
        "members": READS,
        "member": {"PUT": "owner", "DELETE": "owner"},
        "invitations": {"GET": "owner", "POST": "owner"},
        "withdraw": {"DELETE": "owner"},
    },
}
PAGES = {
    "anyone": ["health", "api:schema", "api:docs"],
    "visitor": ["shared", "shared-ask", "shared-rows", "join"],
    "signed in": [
        "home", "examples", "example", "screensaver", "game", "game-next",
        "bin", "datasets", "upload", "new", "preview-fit", "team", "tokens", "api:me",
    ],
    "viewer": [
        "dataset", "study", "model", "ask", "tables", "versions", "compare", "sharing", "switch",
        "datasets-progress", "datasets-rows", "models-progress", "models-rows",
    ],
    "editor": ["edit", "settings", "preview", "preview-ask"],
    "owner": ["job", "jobs-progress", "jobs-rows"],
    None: ["welcome"],
}  # fmt: skip
POSTED_PAGES = {"game-next", "example", "upload", "preview-fit", "ask", "shared-ask", "preview-ask"}
EXPECTED = {f"api:{group}-{name}": methods for group, routes in API.items() for name, methods in routes.items()} | {
    name: {"POST" if name in POSTED_PAGES else "GET": rank} for rank, names in PAGES.items() for name in names
}


def routes(resolver=None, path="", namespace=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry, path + str(entry.pattern), f"{entry.namespace}:" if entry.namespace else namespace)
        else:
            yield f"{namespace}{entry.name}", path + str(entry.pattern), entry.callback


OURS = [route for route in routes() if not route[1].startswith(("accounts/", "admin/"))]


def group_of(name):
    return re.match(r"api:(\w+)-|", name)[1] or "pages"


class World:
    """One of everything, in the owner's workspace."""

    def __init__(self, owner, workspace, slug):
        caller, kind = Caller(owner.user), KINDS[slug]
        made, _ = examples.create(caller, f"{slug}-{kind.examples[0].slug}", {})
        self.model = SavedModel.objects.fetch(caller, made.pk)
        self.report = answers.of_model(self.model).served.for_visitors().report
        self.dataset, self.binned = (Dataset.objects.get(pk=owner.upload(LOG).id) for _ in range(2))
        items.move_to_bin(self.binned)
        self.link = sharing.create_link(caller, self.model, {})
        self.invitation, path = teams.invite(caller, workspace, {})
        self.secret, self.owner, self.workspace = path.split("/")[2], owner, workspace
        self.question = next((each.name for each in kind.operations if isinstance(each, Question) and each.public), "")
        self.job = Job.objects.create(
            workspace=workspace,
            created_by=owner.user,
            action="ask",
            operation=self.question,
            status="ready",
            model=self.model,
            version=self.model.current,
            report_key=self.model.current.report_key,
        )

    def address(self, name, pattern, knows_links):
        group = group_of(name) if name.startswith("api:") else pattern.partition("/")[0]
        token, secret = (self.link.token, self.secret) if knows_links else ("a-guess", "a-guess")
        subjects = {"datasets": self.dataset, "jobs": self.job, "bin": self.binned, "workspaces": self.workspace}
        subject = (subjects | {"tokens": self.owner.token}).get(group, self.model)
        table = "preview" if group == "datasets" else next(iter(self.report.tables), "none")
        values = {
            "pk": token if group == "shared" else subject.pk,
            "token": token,
            "secret": secret,
            "table": table,
            "figure": next(iter(self.report.figures), "none"),
            "name": table if name.endswith("rows") else next(iter(STUDIES)) if name == "study" else self.question,
            "operation": self.question,
            "slug": next(iter(examples.GALLERY)) if name == "example" else self.model.kind,
            "link": self.link.pk,
            "invitation": self.invitation.pk,
            "user": self.owner.user.pk,
            "number": 1,
        }
        return reverse(name, kwargs={key: values[key] for key in re.findall(r"<(?:\w+:)?(\w+)>", pattern)})


def outcome(response):
    if response.status_code == 401 or response.get("Location", "").startswith("/accounts/login/"):
        return "sign in"
    if response.status_code == 404 and not re.search(rb"no such (table|figure)", response.content):
        return "hidden"
    assert response.status_code != 500
    return {403: "forbidden", 405: "wrong method"}.get(response.status_code, "let in")


def expected_outcome(caller, needed, name):
    rank = RANKS.index(CALLERS[caller])
    if needed in (None, "visitor"):
        return "let in" if caller == needed else "hidden"
    if rank >= RANKS.index(needed):
        return "let in"
    if rank < RANKS.index("signed in"):
        return "sign in"
    is_personal = re.search("job|api:tokens", name)
    return "hidden" if caller == "outsider" or is_personal else "forbidden"


def test_every_route_has_an_expectation():
    assert {name for name, _, _ in OURS} == set(EXPECTED)


@pytest.mark.parametrize("group", sorted({group_of(name) for name, _, _ in OURS}))
def test_each_caller_gets_only_as_far_as_their_role(group, api, workspace, editor, viewer, outsider):
    world = World(api, workspace, group if group in KINDS else "chains")
    members = {"outsider": outsider, "viewer": viewer, "editor": editor, "owner": api}
    wrong = []
    for name, pattern, view in (route for route in OURS if group_of(route[0]) == group):
        methods = [method.upper() for method in getattr(view, "actions", ()) if method != "head"] or EXPECTED[name]
        for method, caller in ((method, caller) for method in methods for caller in CALLERS):
            member = members.get(caller)
            client = Client() if member is None else member.http if name.startswith("api:") else member.browser
            with transaction.atomic():
                response = client.generic(
                    method, world.address(name, pattern, caller == "visitor"), "{}", "application/json"
                )
                transaction.set_rollback(True)
            expected = expected_outcome(caller, EXPECTED[name][method], name)
            if outcome(response) != expected:
                wrong.append(f"{method} {name} as {caller}: {response.status_code}, expected {expected}")
    assert not wrong


def test_a_read_only_token_gets_no_further_than_a_viewer(api, workspace):
    world, reader = World(api, workspace, "chains"), Api(api.user, read_only=True)
    for name, pattern, view in OURS:
        if group_of(name) in ("chains", "datasets", "bin", "workspaces", "tokens"):
            for method in {method.upper() for method in view.actions} - {"GET", "HEAD"}:
                only_reads = EXPECTED[name][method] == "viewer" and EXPECTED[name] is not SAVES_A_COPY
                status = reader.send(method, world.address(name, pattern, False), {}).status_code
                assert (status != 403) == only_reads, (method, name, status)


def test_the_admin_is_for_staff_and_account_pages_change_nothing_for_a_stranger(api):
    for name, pattern, _ in routes():
        address = "/" + re.sub(r"\(\?P<\w+>[^)]*\)|<[^>]+>", "1", pattern).replace("^", "").replace("$", "")
        if address.startswith("/admin/"):
            assert all(
                client.get(address).status_code in (302, 403)
                for client in (Client(), api.browser)
                if name != "admin:login"
            )
        elif address.startswith("/accounts/"):
            client = Client()
            assert (
                client.post(
                    address, {"username": "new", "password1": "a long one", "password2": "a long one"}
                ).status_code
                < 500
            )
            assert "_auth_user_id" not in client.session
    assert type(api.user).objects.count() == 1
