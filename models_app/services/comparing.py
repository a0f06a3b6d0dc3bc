"""Two versions side by side, of one model or of two."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import Http404
from rest_framework import serializers

from models_app.compute.errors import InputError
from models_app.kinds.options import Label
from models_app.models import Caller, SavedModel
from models_app.report import Report
from models_app.services import answers, versions
from models_app.services.answers import Answer
from models_app.services.arguments import WhichVersion
from models_app.services.reports import unstored
from models_app.studies.differences import MOST_ROWS, differences


class CompareOptions(WhichVersion):
    other = serializers.UUIDField(required=False, help_text="A model of any kind. By default, this one.")
    other_version = Label(required=False, max_length=50, help_text="By default, its latest.")


@dataclass(frozen=True)
class Comparison:
    first: Answer
    second: Answer
    answer: Answer


def compare(caller: Caller, model: SavedModel, data: Any) -> Comparison:
    options = CompareOptions.parse(data)
    try:
        other = SavedModel.objects.with_current().fetch(caller, options.get("other", model.pk))
    except Http404 as missing:
        raise InputError(str(missing), "other") from None
    first = answers.of_model(model, versions.find(model, options.get("version")))
    second = answers.of_model(other, versions.find(other, options.get("other_version"), "other_version"))
    report = differences(_whole(first), _whole(second))
    return Comparison(first, second, Answer(None, unstored(report), first.version))


def _whole(answer: Answer) -> Report:
    served = answer.served
    assert served
    tables = {
        name: replace(sheet, frame=served.frame(name))
        for name, sheet in served.report.tables.items()
        if served.counts[name] <= MOST_ROWS
    }
    return replace(served.report, tables=tables)
