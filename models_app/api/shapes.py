"""What the API answers with."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from models_app.models import Dataset, Job, Role, SavedModel
from models_app.models.base import Item
from models_app.report import json_rows
from models_app.services.answers import Answer
from models_app.services.reports import Served

Shape = serializers.Serializer[Any]


class Address(serializers.CharField):
    """A path, given with the site's address."""

    def to_representation(self, value: Any) -> str:
        return self.context["request"].build_absolute_uri(value)


class Authored(Shape):
    created = serializers.DateTimeField()
    created_by = serializers.CharField(source="created_by.username")


class ItemSerializer(Authored):
    id = serializers.UUIDField()
    url = Address(source="api_path")
    page = Address(source="get_absolute_url")
    name = serializers.CharField()
    description = serializers.CharField()
    tags = serializers.ListField(child=serializers.CharField())
    revision = serializers.IntegerField()
    workspace = serializers.UUIDField(source="workspace_id")
    status = serializers.ChoiceField(Job.Status.values)
    updated = serializers.DateTimeField()


class DatasetSerializer(ItemSerializer):
    rows = serializers.IntegerField(allow_null=True)


class ModelSerializer(ItemSerializer):
    kind = serializers.CharField()
    version = serializers.IntegerField(source="current.number", allow_null=True)
    finding = serializers.CharField(source="current.finding", allow_null=True)


class VersionSerializer(Authored):
    number = serializers.IntegerField()
    origin = serializers.CharField()
    finding = serializers.CharField()
    options = serializers.DictField()
    addition = serializers.DictField(help_text="The `operation` and `arguments` of any data that this version added.")
    seed = serializers.IntegerField(allow_null=True)
    dataset = serializers.UUIDField(source="dataset_id", allow_null=True)
    dataset_name = serializers.CharField()
    dataset_checksum = serializers.CharField()


class AliasMoveSerializer(Authored):
    alias = serializers.CharField(source="name")
    version = serializers.IntegerField(source="version.number", allow_null=True)


class AliasesSerializer(Shape):
    aliases = serializers.DictField(child=serializers.IntegerField())
    history = AliasMoveSerializer(many=True)


class LinkSerializer(Authored):
    id = serializers.UUIDField()
    url = Address(source="api_path")
    page = Address(source="get_absolute_url")
    shows_rows = serializers.BooleanField()
    expires = serializers.DateTimeField(allow_null=True)


class JobSerializer(Authored):
    id = serializers.UUIDField()
    url = Address(source="api_path")
    action = serializers.ChoiceField(Job.Action.values)
    operation = serializers.CharField()
    model = serializers.UUIDField(source="model_id", allow_null=True)
    dataset = serializers.UUIDField(source="dataset_id", allow_null=True)
    status = serializers.ChoiceField(Job.Status.values)
    progress = serializers.FloatField()
    finished = serializers.DateTimeField(allow_null=True)


class WorkspaceSerializer(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    role = serializers.ChoiceField(Role.values)


class MemberSerializer(Shape):
    id = serializers.IntegerField(source="user_id")
    username = serializers.CharField(source="user.username")
    role = serializers.ChoiceField(Role.values)


class InvitationSerializer(Authored):
    id = serializers.UUIDField()
    role = serializers.ChoiceField(Role.values)
    expires = serializers.DateTimeField()
    page = Address(required=False, help_text="The link to send. It is given only once.")


class TokenSerializer(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    read_only = serializers.BooleanField()  # type: ignore[assignment]
    workspace = serializers.UUIDField(source="workspace_id", allow_null=True)
    created = serializers.DateTimeField()
    last_used = serializers.DateTimeField(allow_null=True)
    token = serializers.CharField(required=False, help_text="The secret. It is given only once.")


class MeSerializer(Shape):
    id = serializers.IntegerField()
    username = serializers.CharField()
    workspace = serializers.UUIDField(help_text="Where your work goes when you name no workspace.")
    read_only = serializers.BooleanField()  # type: ignore[assignment]


class BinnedSerializer(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    kind = serializers.CharField()
    workspace = serializers.UUIDField()
    deleted = serializers.DateTimeField()


class TableSerializer(Shape):
    title = serializers.CharField()
    count = serializers.IntegerField()
    rows = serializers.ListField(child=serializers.DictField(), help_text="The first 1,000, or all if `url` is null.")
    url = serializers.URLField(allow_null=True)


class AnswerSerializer(Shape):
    """The shape of every dataset, model and operation's answer. Until `status` has ended, GET `url` again."""

    id = serializers.UUIDField(allow_null=True)
    url = serializers.URLField(allow_null=True)
    version = serializers.IntegerField(allow_null=True)
    status = serializers.ChoiceField(Job.Status.values)
    progress = serializers.FloatField()
    doing = serializers.CharField()
    job = serializers.URLField(allow_null=True, help_text="The unfinished or failed job, if there is one.")
    error = serializers.CharField(allow_null=True)
    finding = serializers.CharField()
    summary = serializers.DictField()
    tables = serializers.DictField(child=TableSerializer())
    figures = serializers.DictField(child=serializers.JSONField(), help_text="Plotly JSON or, once stored, its URL.")
    notes = serializers.ListField(child=serializers.CharField())
    name = serializers.CharField(required=False)
    kind = serializers.CharField(required=False)
    description = serializers.CharField(required=False)
    tags = serializers.ListField(child=serializers.CharField(), required=False)
    revision = serializers.IntegerField(required=False)
    workspace = serializers.UUIDField(required=False)
    page = serializers.URLField(required=False)


def answer_body(answer: Answer, site: str) -> dict[str, Any]:
    """`AnswerSerializer`'s shape, built directly since a serializer would take longer than most answers do."""
    subject, job = answer.subject, answer.job
    body = {
        "id": subject.pk if subject else None,
        "url": site + subject.api_path if subject else None,
        "version": answer.version.number if answer.version else None,
        "status": answer.status,
        "progress": job.progress if job else 1.0,
        "doing": job.doing if job else "",
        "job": site + job.api_path if job else None,
        "error": job.error or None if job else None,
        **_report_body(answer, answer.served, site),
    }
    if subject:
        body["page"] = site + subject.get_absolute_url()
    return body | _details(subject) if isinstance(subject, Dataset | SavedModel) else body


def _details(item: Item) -> dict[str, Any]:
    shared = {name: getattr(item, name) for name in ("name", "description", "tags", "revision")}
    return {**shared, "kind": getattr(item, "kind", "datasets"), "workspace": item.workspace_id}


def _report_body(answer: Answer, served: Served | None, site: str) -> dict[str, Any]:
    if served is None:
        return {"finding": "", "summary": {}, "tables": {}, "figures": {}, "notes": []}

    def url(group: str, name: str) -> str | None:
        path = answer.part_url(group, name)
        return path and site + path

    report = served.report
    tables = {
        name: {
            "title": sheet.title,
            "count": served.counts[name],
            "rows": json_rows(sheet.frame),
            "url": url("tables", name),
        }
        for name, sheet in report.tables.items()
    }
    figures = {name: url("figures", name) or chart.figure for name, chart in report.figures.items()}
    return {
        "finding": report.finding,
        "summary": report.summary,
        "tables": tables,
        "figures": figures,
        "notes": report.notes,
    }


def respond(request: Request, answer: Answer, created: bool = False) -> Response:
    status = 202 if answer.is_pending and request.method == "POST" else 201 if created else 200
    return Response(answer_body(answer, request.build_absolute_uri("/")[:-1]), status)


ANSWERS = {200: AnswerSerializer, 202: AnswerSerializer}
NEW_ANSWERS = {201: AnswerSerializer, 202: AnswerSerializer}
