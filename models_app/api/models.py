"""Saved models. One set of routes serves every kind, and each of its operations adds one."""

from functools import partial
from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from models_app.api.base import Routes, download
from models_app.api.filters import ModelFilter
from models_app.api.items import ItemRoutes
from models_app.api.schema import FILE, VERSION, combined
from models_app.api.shapes import (
    ANSWERS,
    NEW_ANSWERS,
    AliasesSerializer,
    AnswerSerializer,
    LinkSerializer,
    ModelSerializer,
    VersionSerializer,
    respond,
)
from models_app.compute.errors import unknown
from models_app.kinds.contract import Change, Kind, Question
from models_app.models import Role, SavedModel
from models_app.services import answers, asking, comparing, files, fitting, sharing, transfer, versions
from models_app.services.answers import Answer
from models_app.services.arguments import BaseVersion, ChangeOfVersion, Placement, WhichVersion
from models_app.services.model_files import load_model
from models_app.views.offline import offline_report


class AllModelRoutes(Routes):
    """Models of every kind."""

    queryset = SavedModel.objects.none()
    serializer_class = ModelSerializer
    filterset_class = ModelFilter

    def list(self, request: Request) -> Response:
        return self.paged(SavedModel.objects.with_current().visible_to(self.caller).select_related("created_by"))

    @extend_schema(
        summary="Import a model file",
        request={MultiPartParser.media_type: transfer.ImportOptions},
        responses=NEW_ANSWERS,
    )
    @action(["post"], detail=False, url_path="import")
    def import_file(self, request: Request) -> Response:
        return respond(request, answers.of_task(transfer.import_file(self.caller, request.data)), created=True)


class KindRoutes(ItemRoutes):
    kind: Kind[Any]
    queryset = SavedModel.objects.none()
    serializer_class = ModelSerializer
    filterset_class = ModelFilter

    def rows(self) -> Any:
        return SavedModel.objects.with_current().filter(kind=self.kind.slug)

    def answer(self) -> Answer:
        return answers.of_named_version(self.fetch(), self.request.query_params.get("version"))

    def create(self, request: Request) -> Response:
        return respond(request, answers.of_task(fitting.fit(self.caller, self.kind, request.data)), created=True)

    @action(["post"], detail=True)
    def refit(self, request: Request, pk: Any) -> Response:
        """Makes a new version. Options that are left out stay as they were, and null returns one to its default."""
        keep_options = request.query_params.get("replace", "").lower() != "true"
        task = fitting.refit(self.caller, self.fetch(Role.EDITOR), request.data, keep_options)
        return respond(request, answers.of_task(task))

    @extend_schema(summary="The history, newest first", responses=VersionSerializer(many=True), filters=False)
    @action(detail=True, url_path="versions")
    def history(self, request: Request, pk: Any) -> Response:
        return self.paged(self.fetch().versions.select_related("created_by").order_by("-number"), VersionSerializer)

    @extend_schema(
        summary="Make an earlier version the latest", request=versions.RestoreOptions, responses=AnswerSerializer
    )
    @action(["post"], detail=True)
    def restore(self, request: Request, pk: Any) -> Response:
        model = self.fetch(Role.EDITOR)
        return respond(request, answers.of_model(model, versions.restore(self.caller, model, request.data)))

    @extend_schema(summary="Where each alias points, and how they have moved", responses=AliasesSerializer)
    @action(detail=True)
    def aliases(self, request: Request, pk: Any) -> Response:
        model = self.fetch()
        return self.shown(
            AliasesSerializer, {"aliases": versions.aliases(model), "history": versions.alias_history(model)}
        )

    @extend_schema(
        summary="Point an alias at a version, or remove it",
        request=versions.AliasOptions,
        responses=AliasesSerializer,
    )
    @aliases.mapping.post
    def move_alias(self, request: Request, pk: Any) -> Response:
        versions.move_alias(self.caller, self.fetch(Role.EDITOR), request.data)
        return self.aliases(request, pk)

    @extend_schema(
        summary="Compare with another version or model", request=comparing.CompareOptions, responses=AnswerSerializer
    )
    @action(["post"], detail=True)
    def compare(self, request: Request, pk: Any) -> Response:
        return respond(request, comparing.compare(self.caller, self.fetch(), request.data).answer)

    @extend_schema(
        summary="Copy it, with its history, to a workspace", request=Placement, responses={201: AnswerSerializer}
    )
    @action(["post"], detail=True)
    def copy(self, request: Request, pk: Any) -> Response:
        return respond(request, answers.of_model(transfer.copy(self.caller, self.fetch(), request.data)), created=True)

    @extend_schema(summary="Its shared links", responses=LinkSerializer(many=True), filters=False)
    @action(detail=True)
    def links(self, request: Request, pk: Any) -> Response:
        return self.paged(sharing.links_of(self.fetch(Role.EDITOR)), LinkSerializer)

    @extend_schema(summary="Share it by a link", request=sharing.LinkOptions, responses={201: LinkSerializer})
    @links.mapping.post
    def share(self, request: Request, pk: Any) -> Response:
        return self.shown(LinkSerializer, sharing.create_link(self.caller, self.fetch(Role.EDITOR), request.data), 201)

    @extend_schema(summary="Revoke a link", responses={204: None})
    @action(["delete"], detail=True, url_path="links/<uuid:link>")
    def revoke(self, request: Request, pk: Any, link: Any) -> Response:
        sharing.revoke_link(self.fetch(Role.EDITOR), link)
        return Response(status=204)

    @action(detail=True)
    def export(self, request: Request, pk: Any) -> HttpResponseBase:
        """`markov` is the whole model, for another installation, and `html` is a report that opens offline."""
        model, to = self.fetch(), request.query_params.get("to", "markov")
        version = versions.find(model, request.query_params.get("version"))
        if to == "markov":
            return download(files.chunks_of(transfer.export(model)), f"{model.name}.markov", "application/zip")
        if to == "html":
            return download([offline_report(model, version)], f"{model.name}.html", "text/html; charset=utf-8")
        for export in self.kind.exports:
            if export.name == to:
                file = export.write(load_model(self.kind, version))
                return download([file.content], f"{model.name}.{file.name.rpartition('.')[2]}", file.content_type)
        raise unknown("format", to, _formats(self.kind), "to")


def _formats(kind: Kind[Any]) -> list[str]:
    return ["markov", "html", *(export.name for export in kind.exports)]


def _operation_route(kind: Kind[Any], operation: Question[Any] | Change[Any]) -> Any:
    def run(self: KindRoutes, request: Request, pk: Any) -> Response:
        if isinstance(operation, Change):
            task = fitting.change(self.caller, self.fetch(Role.EDITOR), operation, request.data)
        else:
            model = SavedModel.objects.filter(deleted=None, kind=kind.slug).fetch(self.caller, pk)
            task = asking.ask(self.caller, model, operation, request.data)
        return respond(request, answers.of_task(task))

    run.__name__ = f"run_{operation.name.replace('-', '_')}"
    outer = ChangeOfVersion if isinstance(operation, Change) else WhichVersion
    body = combined(f"{kind.slug}-{operation.name}".title().replace("-", ""), operation.options, outer)
    described = extend_schema(
        summary=operation.title, description=operation.description, request=body, responses=ANSWERS
    )
    return described(action(["post"], detail=True, url_path=operation.name, url_name=f"run-{operation.name}")(run))


def routes_for(kind: Kind[Any]) -> Any:
    name = kind.slug.title()
    operations = {route.__name__: route for route in map(partial(_operation_route, kind), kind.operations)}
    routes = type(f"{name}Routes", (KindRoutes,), {"kind": kind, "__doc__": kind.description, **operations})
    return extend_schema_view(
        create=extend_schema(
            summary="Fit", request=combined(f"{name}Fit", kind.options, Placement), responses=NEW_ANSWERS
        ),
        refit=extend_schema(
            summary="Refit",
            parameters=[
                OpenApiParameter("replace", bool, description="Return every option that is left out to its default.")
            ],
            request=combined(f"{name}Refit", kind.options, BaseVersion, optional=True),
            responses=ANSWERS,
        ),
        retrieve=extend_schema(parameters=[VERSION]),
        export=extend_schema(
            summary="Download",
            parameters=[VERSION, OpenApiParameter("to", str, enum=_formats(kind), default="markov")],
            responses={(200, "*/*"): FILE},
        ),
    )(routes)
