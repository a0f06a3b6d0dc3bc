"""The caller, their tokens, and workspaces with their members."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action, api_view
from rest_framework.request import Request
from rest_framework.response import Response

from models_app.api.authentication import caller_of
from models_app.api.base import Routes
from models_app.api.shapes import (
    InvitationSerializer,
    MemberSerializer,
    MeSerializer,
    TokenSerializer,
    WorkspaceSerializer,
)
from models_app.kinds.options import Options
from models_app.models import Role, Token, Workspace
from models_app.services import accounts, teams


@extend_schema(summary="Who is calling", responses=MeSerializer)
@api_view()
def me(request: Request) -> Response:
    caller = caller_of(request)
    workspace = caller.only_workspace or teams.home_of(caller.user).pk
    user = {"id": caller.user.pk, "username": caller.user.username}
    return Response({**user, "workspace": workspace, "read_only": caller.read_only})


class TokenRoutes(Routes):
    """Your API tokens."""

    queryset = Token.objects.none()
    serializer_class = TokenSerializer

    def list(self, request: Request) -> Response:
        return self.paged(accounts.tokens_of(self.caller))

    @extend_schema(request=accounts.TokenOptions)
    def create(self, request: Request) -> Response:
        token, secret = accounts.create_token(self.caller, request.data)
        return Response({**TokenSerializer(token).data, "token": secret}, 201)

    def destroy(self, request: Request, pk: Any) -> Response:
        accounts.revoke_token(self.caller, pk)
        return Response(status=204)


class JoinOptions(Options):
    invitation = serializers.CharField(max_length=500, help_text="The invitation's link.")


class WorkspaceRoutes(Routes):
    """Workspaces, their members and their invitations."""

    queryset = Workspace.objects.none()
    serializer_class = WorkspaceSerializer

    def fetch(self, needed: Role = Role.VIEWER) -> Any:
        return Workspace.objects.fetch(self.caller, self.kwargs["pk"], needed)

    def list(self, request: Request) -> Response:
        return self.paged(teams.workspaces_of(self.caller))

    @extend_schema(request=teams.WorkspaceOptions)
    def create(self, request: Request) -> Response:
        return self.shown(WorkspaceSerializer, teams.create_workspace(self.caller, request.data), 201)

    def retrieve(self, request: Request, pk: Any) -> Response:
        return self.shown(WorkspaceSerializer, self.fetch())

    @extend_schema(summary="Rename", request=teams.WorkspaceOptions)
    def partial_update(self, request: Request, pk: Any) -> Response:
        teams.rename(self.fetch(Role.OWNER), request.data)
        return self.retrieve(request, pk)

    @extend_schema(summary="Accept an invitation", request=JoinOptions)
    @action(["post"], detail=False)
    def join(self, request: Request) -> Response:
        self.caller.require_whole_account()
        secret = JoinOptions.parse(request.data)["invitation"].rstrip("/").rpartition("/")[2]
        return self.shown(WorkspaceSerializer, teams.accept(self.caller.user, secret))

    @extend_schema(responses=MemberSerializer(many=True))
    @action(detail=True)
    def members(self, request: Request, pk: Any) -> Response:
        return self.paged(teams.members_of(self.fetch()), MemberSerializer)

    @extend_schema(summary="Change a member's role", request=teams.RoleOptions, responses={204: None})
    @action(["put"], detail=True, url_path="members/<int:user>")
    def member(self, request: Request, pk: Any, user: int) -> Response:
        teams.set_role(self.fetch(Role.OWNER), user, teams.RoleOptions.parse(request.data)["role"])
        return Response(status=204)

    @extend_schema(summary="Remove a member, or leave", responses={204: None})
    @member.mapping.delete
    def remove_member(self, request: Request, pk: Any, user: int) -> Response:
        teams.remove_member(self.caller, self.fetch(), user)
        return Response(status=204)

    @extend_schema(responses=InvitationSerializer(many=True))
    @action(detail=True)
    def invitations(self, request: Request, pk: Any) -> Response:
        return self.paged(teams.open_invitations(self.fetch(Role.OWNER)), InvitationSerializer)

    @extend_schema(summary="Invite by link", request=teams.InvitationOptions, responses={201: InvitationSerializer})
    @invitations.mapping.post
    def invite(self, request: Request, pk: Any) -> Response:
        invitation, path = teams.invite(self.caller, self.fetch(Role.OWNER), request.data)
        return Response({**InvitationSerializer(invitation).data, "page": request.build_absolute_uri(path)}, 201)

    @extend_schema(summary="Withdraw an invitation", responses={204: None})
    @action(["delete"], detail=True, url_path="invitations/<uuid:invitation>")
    def withdraw(self, request: Request, pk: Any, invitation: Any) -> Response:
        teams.withdraw(self.fetch(Role.OWNER), invitation)
        return Response(status=204)
