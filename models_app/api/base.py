"""What the routes have in common."""

from functools import cached_property
from typing import Any

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from models_app.api.authentication import caller_of
from models_app.api.filters import InWorkspace
from models_app.api.media import CsvRenderer, JsonRenderer
from models_app.api.paging import TablePages
from models_app.api.schema import FILE, VERSION
from models_app.api.shapes import ANSWERS, AnswerSerializer, respond
from models_app.compute.errors import InputError, listed
from models_app.models import Caller, Role
from models_app.report import json_rows
from models_app.services import answers, datasets
from models_app.services.answers import Answer
from models_app.services.arguments import Placement
from models_app.services.reports import Served
from models_app.services.spreadsheets import csv_chunks

_TablePage = inline_serializer(
    "TablePage",
    {
        "count": serializers.IntegerField(),
        "next": serializers.URLField(allow_null=True),
        "previous": serializers.URLField(allow_null=True),
        "results": serializers.ListField(child=serializers.DictField()),
    },
)


_PARAMETERS = {
    **dict.fromkeys(("retrieve", "table", "figure", "save_table"), ("version",)),
    "export": ("version", "to"),
    "refit": ("replace",),
    "destroy": ("confirm",),
}


class Routes(GenericViewSet[Any]):
    lookup_value_converter = "uuid"

    @cached_property
    def caller(self) -> Caller:
        return caller_of(self.request)

    def initial(self, request: Request, *arguments: Any, **named: Any) -> None:
        """A parameter in the address that would be ignored is refused, as an unknown option is."""
        super().initial(request, *arguments, **named)
        known = {"format", *_PARAMETERS.get(self.action, ())}
        if request.method == "GET":
            known |= {"limit", "offset"}
        if self.action == "list":
            known |= getattr(self, "filterset_class", InWorkspace).base_filters.keys()
        for name in request.query_params.keys() - known:
            raise InputError(f"This address takes no such parameter. It takes {listed(sorted(known))}.", name)

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset) if self.action == "list" else queryset

    def paged(self, rows: Any, shape: Any = None) -> Response:
        shape = shape or self.serializer_class
        page = self.paginate_queryset(self.filter_queryset(rows))
        shown = shape(page, many=True, context={"request": self.request})
        return self.get_paginated_response(shown.data)

    def shown(self, shape: Any, instance: Any, status: int = 200) -> Response:
        return Response(shape(instance, context={"request": self.request}).data, status)


class ReportRoutes(Routes):
    """For anything that has a report: the report itself, and its tables and figures."""

    def answer(self) -> Answer:
        raise NotImplementedError

    def served(self) -> Served:
        if served := self.answer().served:
            return served
        raise Http404("There is no result yet.")

    @extend_schema(responses=AnswerSerializer)
    def retrieve(self, request: Request, pk: Any) -> Response:
        return respond(request, self.answer())

    @extend_schema(
        summary="A page of a table, or all of it as CSV",
        parameters=[VERSION, OpenApiParameter("limit", int), OpenApiParameter("offset", int)],
        responses={(200, "application/json"): _TablePage, (200, "text/csv"): FILE},
    )
    @action(detail=True, url_path="tables/<slug:table>", renderer_classes=[JsonRenderer, CsvRenderer])
    def table(self, request: Request, pk: Any, table: str) -> HttpResponseBase:
        served = self.served()
        if isinstance(request.accepted_renderer, CsvRenderer):
            return download(csv_chunks(served.frame(table)), f"{table}.csv", "text/csv; charset=utf-8")
        pages = TablePages()
        pages.paginate_queryset(range(served.counts.get(table, 0)), request)
        return pages.get_paginated_response(json_rows(served.rows(table, pages.offset or 0, pages.limit or 0)))

    @extend_schema(summary="A figure, as plotly JSON", parameters=[VERSION], responses={200: {"type": "object"}})
    @action(detail=True, url_path="figures/<slug:figure>")
    def figure(self, request: Request, pk: Any, figure: str) -> HttpResponse:
        return HttpResponse(self.served().figure_json(figure), content_type="application/json")


class OwnReportRoutes(ReportRoutes):
    """For a report that lies in a workspace."""

    def rows(self) -> Any:
        raise NotImplementedError

    def fetch(self, needed: Role = Role.VIEWER) -> Any:
        return self.rows().fetch(self.caller, self.kwargs["pk"], needed)

    def list(self, request: Request) -> Response:
        return self.paged(self.rows().visible_to(self.caller).select_related("created_by"))

    @extend_schema(
        summary="Save a table as a dataset", parameters=[VERSION], request=Placement, responses={201: ANSWERS[200]}
    )
    @action(["post"], detail=True, url_path="tables/<slug:table>/dataset")
    def save_table(self, request: Request, pk: Any, table: str) -> Response:
        dataset = datasets.save_table(self.caller, self.answer(), table, request.data)
        return respond(request, answers.of_dataset(dataset), created=True)


def download(content: Any, name: str, content_type: str) -> StreamingHttpResponse:
    name = "".join(character if character.isprintable() and character not in "/\\" else "_" for character in name)
    headers = {"Content-Disposition": content_disposition_header(True, name) or "attachment"}
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)
