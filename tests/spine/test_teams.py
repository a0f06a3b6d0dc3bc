from datetime import timedelta

from django.contrib.auth.models import User
from django.core import mail
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from models_app.models import Invitation, Token
from models_app.services import accounts
from tests.client import Api
from tests.spine.samples import chain, share

PASSWORD = "a long test password"


def sign_up(address, name):
    return Client().post(address, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def invite(api, workspace, **options):
    return api.send("POST", f"workspaces/{workspace.pk}/invitations/", options).json()["page"]


def test_the_first_account_link_works_once(db):
    link = f"/welcome/{accounts.welcome_secret()}/"
    assert sign_up("/welcome/a-guess/", "eager").status_code == 404
    assert [sign_up(link, name).status_code for name in ("first", "second")] == [302, 404]
    assert User.objects.get().is_superuser


def test_an_invitation_makes_one_account_with_its_role(api, workspace):
    link = invite(api, workspace, role="viewer")
    assert [sign_up(link, name).status_code for name in ("first", "second")] == [302, 404]
    members = api.get(f"workspaces/{workspace.pk}/members/")["results"]
    assert {member["username"]: member["role"] for member in members} == {"first": "viewer", "owner": "owner"}
    assert not User.objects.get(username="first").is_staff


def test_an_invitation_expires(api, workspace, outsider):
    link = invite(api, workspace)
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert outsider.send("POST", "workspaces/join/", {"invitation": link}).status_code == 404
    joined = outsider.send("POST", "workspaces/join/", {"invitation": invite(api, workspace)})
    assert joined.json()["role"] == "editor"


def test_the_last_owner_cannot_vanish(api, editor, workspace):
    members = f"workspaces/{workspace.pk}/members/"
    assert api.send("DELETE", f"{members}{api.user.pk}/").status_code == 409
    assert api.send("PUT", f"{members}{api.user.pk}/", {"role": "editor"}).status_code == 409
    api.send("PUT", f"{members}{editor.user.pk}/", {"role": "owner"})
    assert api.send("DELETE", f"{members}{api.user.pk}/").status_code == 204
    assert chain(api).body["workspace"] != str(workspace.pk)


def test_a_removed_member_loses_every_way_in_and_their_models_stay(api, editor, workspace):
    limited = Api(editor.user, workspace=workspace.pk)
    model = chain(limited)
    link = share(editor, model)
    api.send("DELETE", f"workspaces/{workspace.pk}/members/{editor.user.pk}/")
    assert [who.send("GET", model.url).status_code for who in (api, editor, limited)] == [200, 404, 401]
    assert Client().get(link["url"]).status_code == 404


def test_a_token_is_hashed_dated_and_revocable(api):
    assert api.secret not in str(Token.objects.values())
    assert api.get("tokens/")["results"][0]["last_used"]
    api.send("DELETE", f"tokens/{api.token.pk}/")
    assert api.send("GET", "me/").status_code == 401


def test_a_deactivated_account_is_locked_out(api):
    link = share(api, chain(api))
    User.objects.update(is_active=False)
    assert Client().get(link["url"]).status_code == 404
    assert (api.send("GET", "me/").status_code, api.browser.get("/").status_code) == (401, 302)


def test_guessing_a_password_is_throttled(db):
    User.objects.create_user("owner", password=PASSWORD)
    for _ in range(5):
        Client().post("/accounts/login/", {"login": "owner", "password": "a guess"})
    assert b"Too many" in Client().post("/accounts/login/", {"login": "owner", "password": PASSWORD}).content


def test_an_administrators_link_resets_a_password_once(api):
    link, client = call_command("reset_link", "owner").removeprefix("http://127.0.0.1:8000"), Client()
    client.post(client.get(link)["Location"], {"password1": PASSWORD, "password2": PASSWORD})
    assert Client().post("/accounts/login/", {"login": "owner", "password": PASSWORD}).status_code == 302
    assert Client().get(link).status_code == 200, "no longer leads on to the form"


def test_a_reset_goes_by_mail_only_where_there_is_mail(db, settings):
    User.objects.create_user("owner", "owner@example.com", PASSWORD)
    assert b"Ask an administrator" in Client().get("/accounts/password/reset/").content
    settings.SENDS_MAIL = True
    Client().post("/accounts/password/reset/", {"email": "owner@example.com"})
    assert "/accounts/password/reset/key/" in mail.outbox[0].body


def test_sign_up_opens_only_by_its_setting(db, settings):
    sign_up("/accounts/signup/", "early")
    settings.OPEN_SIGNUP = True
    sign_up("/accounts/signup/", "late")
    assert User.objects.get().username == "late"
