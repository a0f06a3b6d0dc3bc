"""The ways to an account: the first one's link, an invitation, and sign-up where an administrator has opened it."""

from collections.abc import Callable
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from models_app.services import accounts, teams
from models_app.views.context import SESSION_KEY


class PasswordAccounts(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return bool(settings.OPEN_SIGNUP)


class SingleSignOnAccounts(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return bool(settings.OIDC_SIGNUP)


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        labels = {"email": "Email (optional)"}
        help_texts = {"username": "", "email": "For resetting your password."}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, label_suffix="", **options)
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["password2"].help_text = ""


def _sign_up(request: HttpRequest, create: Callable[[Any, str], User], secret: str, **context: Any) -> HttpResponse:
    form = AccountForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "teams/signup.html", {"account_form": form, **context})
    login(request, create(form, secret))
    return redirect("switch", context["invitation"].workspace_id) if context else redirect("home")


@login_not_required
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    accounts.check_welcome(secret)
    return _sign_up(request, accounts.create_first_account, secret)


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = teams.find_invitation(secret)
    if not isinstance(request.user, User):
        return _sign_up(request, accounts.create_invited_account, secret, invitation=invitation)
    if request.method != "POST":
        return render(request, "teams/signup.html", {"invitation": invitation})
    request.session[SESSION_KEY] = str(teams.accept(request.user, secret).pk)
    return redirect("home")
