"""The routes that datasets and models share, and the bin."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from models_app.api.base import OwnReportRoutes, Routes
from models_app.api.shapes import AnswerSerializer, BinnedSerializer, respond
from models_app.models import Role
from models_app.services import items
from models_app.services.arguments import Placement


class ItemRoutes(OwnReportRoutes):
    @extend_schema(summary="Change the name, description or tags", request=items.Details, responses=AnswerSerializer)
    def partial_update(self, request: Request, pk: Any) -> Response:
        items.edit(self.fetch(Role.EDITOR), request.data)
        return respond(request, self.answer())

    @extend_schema(summary="Move it to the bin")
    def destroy(self, request: Request, pk: Any) -> Response:
        items.move_to_bin(self.fetch(Role.EDITOR))
        return Response(status=204)

    @extend_schema(summary="Cancel the work that it is waiting for", request=None, responses=AnswerSerializer)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: Any) -> Response:
        items.cancel_work_on(self.fetch(Role.EDITOR))
        return respond(request, self.answer())


class BinRoutes(Routes):
    """Deleted datasets and models. They stay until they are restored or deleted for good."""

    serializer_class = BinnedSerializer
    filter_backends = []

    @extend_schema(parameters=[OpenApiParameter("workspace", {"type": "string", "format": "uuid"})])
    def list(self, request: Request) -> Response:
        named = {key: value for key, value in request.query_params.items() if key == "workspace"}
        return self.paged(items.bin_of(self.caller, **Placement.parse(named)))

    @extend_schema(summary="Delete it for good")
    def destroy(self, request: Request, pk: Any) -> Response:
        items.delete_for_good(items.find_in_bin(self.caller, pk))
        return Response(status=204)

    @extend_schema(summary="Restore it", request=None, responses={204: None})
    @action(["post"], detail=True)
    def restore(self, request: Request, pk: Any) -> Response:
        items.take_from_bin(items.find_in_bin(self.caller, pk))
        return Response(status=204)
