from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from models_app.api.base import download
from models_app.api.filters import ItemFilter
from models_app.api.items import ItemRoutes
from models_app.api.schema import FILE, combined
from models_app.api.shapes import ANSWERS, NEW_ANSWERS, DatasetSerializer, respond
from models_app.kinds.contract import Study
from models_app.kinds.options import Options, UploadField
from models_app.kinds.row_options import ReadingOptions
from models_app.models import Dataset, Role
from models_app.services import answers, asking, datasets, files, items
from models_app.services.answers import Answer
from models_app.services.arguments import Placement
from models_app.studies.registry import STUDIES


class _Files(Options):
    file = UploadField(required=True, help_text="Send it several times to make one dataset of several files.")


class _DatasetRoutes(ItemRoutes):
    """Uploaded files, read into tables."""

    queryset = Dataset.objects.none()
    serializer_class = DatasetSerializer
    filterset_class = ItemFilter

    def rows(self) -> Any:
        return Dataset.objects.kept().select_related("job").defer("job__arguments").order_by("-updated")

    def answer(self) -> Answer:
        return answers.of_dataset(self.fetch())

    @extend_schema(
        summary="Upload",
        request={MultiPartParser.media_type: combined("Upload", _Files, ReadingOptions, Placement)},
        responses=NEW_ANSWERS,
    )
    def create(self, request: Request) -> Response:
        task = datasets.upload(self.caller, request.FILES.getlist("file"), request.data)
        return respond(request, answers.of_task(task), created=True)

    @extend_schema(summary="Read the files again, with other overrides", request=ReadingOptions, responses=ANSWERS)
    @action(["post"], detail=True)
    def reread(self, request: Request, pk: Any) -> Response:
        return respond(
            request, answers.of_task(datasets.read_again(self.caller, self.fetch(Role.EDITOR), request.data))
        )

    @extend_schema(
        summary="A file as it was uploaded, counting from 1", responses={(200, "application/octet-stream"): FILE}
    )
    @action(detail=True, url_path="files/<int:number>")
    def original(self, request: Request, pk: Any, number: int) -> HttpResponseBase:
        originals = self.fetch().originals
        if not 1 <= number <= len(originals):
            raise Http404("There is no such file.")
        original = originals[number - 1]
        return download(files.chunks(original["key"]), original["name"], "application/octet-stream")

    @extend_schema(
        summary="Move it to the bin",
        parameters=[OpenApiParameter("confirm", bool, description="Needed where models were fitted on it.")],
    )
    def destroy(self, request: Request, pk: Any) -> Response:
        if request.query_params.get("confirm", "").lower() != "true":
            items.refuse_if_used(self.caller, self.fetch(Role.EDITOR))
        return super().destroy(request, pk)


def _study_route(study: Study) -> Any:
    def run(self: _DatasetRoutes, request: Request, pk: Any) -> Response:
        return respond(request, answers.of_task(asking.study(self.caller, self.fetch(), study, request.data)))

    run.__name__ = study.name.replace("-", "_")
    body = combined(study.name.title().replace("-", ""), study.options, without=("dataset",))
    described = extend_schema(summary=study.title, description=study.description, request=body, responses=ANSWERS)
    return described(action(["post"], detail=True, url_path=study.name)(run))


DatasetRoutes = type(
    "DatasetRoutes", (_DatasetRoutes,), {route.__name__: route for route in map(_study_route, STUDIES.values())}
)
