from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from models_app.api.base import ReportRoutes
from models_app.api.media import JsonRenderer
from models_app.api.shapes import AnswerSerializer, respond
from models_app.services import answers, asking, sharing
from models_app.services.answers import Answer


class SharedRoutes(ReportRoutes):
    """A model as the visitor of a shared link sees it. The id is the link's token, and no other token is needed."""

    authentication_classes = []
    permission_classes = []
    lookup_value_converter = "slug"

    def get_renderers(self) -> list[Any]:
        """No CSV: visitors look, and do not export."""
        return [JsonRenderer()]

    def answer(self) -> Answer:
        return answers.of_link(sharing.find_link(self.kwargs["pk"]))

    @extend_schema(summary="Ask", request={"application/json": {"type": "object"}}, responses=AnswerSerializer)
    @action(["post"], detail=True, url_path="<slug:operation>")
    def ask(self, request: Request, pk: Any, operation: str) -> Response:
        """Takes the same arguments as the model's own route for that operation, but for datasets and files."""
        link = sharing.find_link(pk)
        task = asking.ask_as_visitor(link, sharing.admit(link, operation), request.data)
        return respond(request, answers.of_task(task))
