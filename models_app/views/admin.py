"""Django's admin, for accounts alone: staff see nobody's data unless they are members."""

from typing import Any

from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.http import HttpRequest

from models_app.models import Token
from models_app.services import accounts

site = admin.AdminSite()
site.site_header = site.site_title = "Markovsite accounts"
site.login = secure_admin_login(site.login)  # type: ignore[method-assign]


@admin.register(User, site=site)
class Accounts(UserAdmin):
    actions = ["reset_link"]
    list_display = ("username", "email", "is_active", "is_superuser", "last_login")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """An account is deactivated instead, which keeps its name in the history of models."""
        return False

    @admin.action(description="Make a password-reset link", permissions=["change"])
    def reset_link(self, request: HttpRequest, users: Any) -> None:
        for user in users:
            self.message_user(
                request, f"Send {user} this link: {request.build_absolute_uri(accounts.reset_path(user))}"
            )


@admin.register(Token, site=site)
class Tokens(admin.ModelAdmin):
    list_display = fields = ("name", "created_by", "read_only", "created", "last_used")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
