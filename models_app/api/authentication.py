from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from models_app.models import Caller, Token
from models_app.services.accounts import use_token


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Token]:
        token = use_token(key)
        if token is None:
            raise AuthenticationFailed("This token does not exist, or was revoked.")
        return token.created_by, token


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def caller_of(request: Any) -> Caller:
    return request.auth.caller if request.auth else Caller(request.user)
