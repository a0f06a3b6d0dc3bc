"""A dataset's page, and the studies that start from it."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from models_app.intake.overrides import DELIMITERS
from models_app.intake.table import Table
from models_app.kinds.row_options import ReadingOptions
from models_app.models import Dataset, Role
from models_app.report import to_json
from models_app.services import answers, datasets, fitting, items, transfer
from models_app.services.arguments import dataset_named
from models_app.services.tasks import table_of
from models_app.studies.registry import KINDS, STUDIES
from models_app.views.context import caller_of
from models_app.views.forms import Form
from models_app.views.reports import json_answer, report_context, sent_data

_QUESTIONS = {"time": ("dates", "Which comes first in the dates?"), "number": ("decimal", "Which is the decimal mark?")}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "windows-1252": "Western (1252)",
    "windows-1250": "Central European (1250)",
    "windows-1251": "Cyrillic (1251)",
    "windows-1253": "Greek (1253)",
    "windows-1254": "Turkish (1254)",
    "mac-roman": "Western (Mac)",
    "gb18030": "Chinese (GBK)",
    "big5": "Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
}


@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    """Unlike the API, this keeps a file that cannot be read, so that overrides can be tried on its page."""
    files = request.FILES.getlist("file")
    name = str(files[0].name).lower().removesuffix(".gz") if len(files) == 1 else ""
    if name.endswith(".markov"):
        return json_answer(request, answers.of_task(transfer.import_file(caller_of(request), sent_data(request))))
    if kind := next((kind for kind in KINDS.values() if name.endswith(kind.opens)), None):
        model = fitting.fit(caller_of(request), kind, sent_data(request)).job.model
        assert model
        return JsonResponse({"page": model.get_absolute_url()}, status=201)
    dataset = datasets.upload(caller_of(request), files, request.POST, keep_unread=True).item
    assert dataset
    return JsonResponse({"page": dataset.get_absolute_url()}, status=201)


@require_safe
def detail(request: HttpRequest, pk: Any) -> HttpResponse:
    caller = caller_of(request)
    dataset = Dataset.objects.kept().fetch(caller, pk)
    table = table_of(dataset) if dataset.status == "ready" else None
    overrides = dataset.overrides if dataset.has_content or not dataset.job else dataset.job.arguments
    context = {
        **report_context(answers.of_dataset(dataset)),
        "dataset": dataset,
        "item": dataset,
        "table": table,
        "can_edit": caller.may(Role.EDITOR, dataset.role),
        "form": Form(ReadingOptions, overrides),
        "details_form": details_form(dataset),
        "used_by": items.models_using(dataset).visible_to(caller).order_by("-updated")[:50],
        "delimiters": _with_current({name: name.capitalize() for name in DELIMITERS}, overrides.get("delimiter")),
        "encodings": _with_current(_ENCODINGS, overrides.get("encoding")),
        "kept_overrides": [
            (name, to_json(value).decode() if isinstance(value, list) else value)
            for name, value in overrides.items()
            if value is not None
        ],
        **({**_offers(dataset, table), **_doubts(table)} if table else {}),
    }
    return render(request, "datasets/detail.html", context)


def _with_current(choices: dict[str, str], current: str | None) -> dict[str, str]:
    """The API takes more than the form offers."""
    return {current: current} | choices if current else choices


def _doubts(table: Table) -> dict[str, Any]:
    """What needs the user's eye before any fit. Routine notes stand beside their columns."""
    questions = []
    for type_, (option, title) in _QUESTIONS.items():
        if open_columns := [column for column in table.columns if column.ambiguity and column.type == type_]:
            text = str(open_columns[0].ambiguity).rpartition(" Set the dataset's")[0]
            choices = ReadingOptions().fields[option].choices  # type: ignore[attr-defined]
            answers = [(value, label) for value, label in choices.items() if type_ == "number" or value in text]
            questions.append({"title": title, "text": text, "option": option, "answers": answers})
    strays = [note for column in table.columns if column.strays for note in column.notes if note.startswith("Row ")]
    return {"questions": questions, "warnings": [*table.file_notes, *strays[:5]]}


def details_form(item: Any) -> Form:
    return Form(items.Details, {name: getattr(item, name) for name in ("name", "description", "tags")}, "details")


def _offers(dataset: Dataset, table: Table) -> dict[str, Any]:
    """The kinds and studies that suit the table, best first, and the other kinds."""
    kinds: list[tuple[Any, str]] = [
        (kind, f"/new/{kind.slug}/?dataset={dataset.pk}")
        for kind in KINDS.values()
        if "dataset" in kind.options.shared().fields
    ]
    studies = [(study, f"{dataset.get_absolute_url()}studies/{study.name}/") for study in STUDIES.values()]
    offers: list[dict[str, Any]] = [
        {"title": each.title, "url": url, "suggestion": each.suggest(table)} for each, url in [*kinds, *studies]
    ]
    suited = sorted((offer for offer in offers if offer["suggestion"]), key=lambda offer: -offer["suggestion"].strength)
    return {"suited": suited, "unsuited": [offer for offer in offers[: len(kinds)] if not offer["suggestion"]]}


@require_safe
def study(request: HttpRequest, pk: Any, name: str) -> HttpResponse:
    caller = caller_of(request)
    dataset = dataset_named(caller, Dataset.objects.kept().fetch(caller, pk).pk)
    if name not in STUDIES:
        raise Http404("There is no such study.")
    table = table_of(dataset)
    suggestion = STUDIES[name].suggest(table)
    # A model's page may link here with the options that it was fitted with.
    values = (suggestion.options if suggestion else {}) | STUDIES[name].options.shared().from_form(request.GET)
    context = {"dataset": dataset, "study": STUDIES[name], "form": Form(STUDIES[name].options, values, table=table)}
    return render(request, [f"studies/{name}.html", "studies/form.html"], context)
