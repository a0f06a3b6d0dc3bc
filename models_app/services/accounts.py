"""The first account, password-reset links and API tokens."""

import secrets
from datetime import timedelta
from typing import Any
from uuid import UUID

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.forms import BaseUserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from rest_framework import serializers

from models_app.compute.errors import InputError
from models_app.kinds.options import Options
from models_app.models import Caller, Token, Workspace
from models_app.models.base import NAME_LENGTH
from models_app.models.teams import digest_of
from models_app.services import teams

# Writing on every request would cost more than most answers do.
_LAST_USED_PRECISION = timedelta(minutes=1)


class TokenOptions(Options):
    name = serializers.CharField(max_length=NAME_LENGTH, label="Name", help_text="What will use it.")
    read_only = serializers.BooleanField(  # type: ignore[assignment]
        default=False, label="Read-only", help_text="It can read models and ask them questions, and change nothing."
    )
    workspace = serializers.UUIDField(required=False, allow_null=True, label="Limit it to one workspace")


def welcome_secret() -> str | None:
    """What opens the page that creates the first account, until there is one."""
    return None if User.objects.exists() else salted_hmac("welcome", "", algorithm="sha256").hexdigest()[:40]


def greeting(site: str) -> str:
    secret = welcome_secret()
    first = f"\nCreate the first account with this one-time link:\n\n    {site}/welcome/{secret}/\n" if secret else ""
    return f"Markovsite is at {site}/{first}"


def check_welcome(secret: str) -> None:
    expected = welcome_secret()
    if not expected or not constant_time_compare(secret, expected):
        raise Http404("This link works only until the first account is made. Sign in instead.")


@transaction.atomic
def create_first_account(form: BaseUserCreationForm, secret: str) -> User:
    check_welcome(secret)
    form.instance.is_staff = form.instance.is_superuser = True
    return form.save()


@transaction.atomic
def create_invited_account(form: BaseUserCreationForm, secret: str) -> User:
    user = form.save()
    teams.accept(user, secret)
    return user


def reset_path(user: User) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=key)


def tokens_of(caller: Caller) -> Any:
    caller.require_whole_account()
    return Token.objects.filter(created_by=caller.user).select_related("workspace").order_by("-created")


def create_token(caller: Caller, data: Any) -> tuple[Token, str]:
    """The token and its secret, which cannot be shown again."""
    caller.require_whole_account()
    options, secret = TokenOptions.parse(data), f"mks_{secrets.token_urlsafe(32)}"
    workspace = options.pop("workspace", None)
    if workspace and not Workspace.objects.visible_to(caller).filter(pk=workspace).exists():
        raise InputError("There is no such workspace.", "workspace")
    token = Token.objects.create(created_by=caller.user, digest=digest_of(secret), workspace_id=workspace, **options)
    return token, secret


def revoke_token(caller: Caller, token_id: UUID) -> None:
    if not tokens_of(caller).filter(pk=token_id).delete()[0]:
        raise Http404("There is no such token.")


def use_token(secret: str) -> Token | None:
    try:
        token = Token.objects.select_related("created_by").get(digest=digest_of(secret), created_by__is_active=True)
    except Token.DoesNotExist:
        return None
    now = timezone.now()
    if token.last_used is None or now - token.last_used > _LAST_USED_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used=now)
    return token
