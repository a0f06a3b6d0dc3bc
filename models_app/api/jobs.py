from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from models_app.api.base import OwnReportRoutes
from models_app.api.filters import JobFilter
from models_app.api.shapes import AnswerSerializer, JobSerializer, respond
from models_app.models import Job
from models_app.services import answers, jobs
from models_app.services.answers import Answer


class JobRoutes(OwnReportRoutes):
    """Your queued work, and the stored answers to your questions."""

    queryset = Job.objects.none()
    serializer_class = JobSerializer
    filterset_class = JobFilter

    def rows(self) -> Any:
        return Job.objects.defer("arguments").order_by("-created")

    def answer(self) -> Answer:
        return answers.of_job(self.fetch())

    @extend_schema(summary="Cancel", request=None, responses=AnswerSerializer)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: Any) -> Response:
        jobs.cancel_own(self.caller, self.fetch())
        return respond(request, self.answer())
