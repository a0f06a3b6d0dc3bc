"""A dataset's page, and the studies that start from it."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from models_app.intake.table import Table
from models_app.kinds.row_options import ReadingOptions
from models_app.models import Dataset, Role
from models_app.services import answers, datasets, items
from models_app.services.arguments import dataset_named
from models_app.services.tasks import table_of
from models_app.studies.registry import KINDS, STUDIES
from models_app.views.context import caller_of
from models_app.views.forms import Form
from models_app.views.reports import report_context


@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    """Unlike the API, this keeps a file that cannot be read, so that overrides can be tried on its page."""
    dataset = datasets.upload(caller_of(request), request.FILES.getlist("file"), request.POST, keep_unread=True).item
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
        "used_by": items.models_using(caller, dataset).order_by("-updated")[:50],
        **(_offers(dataset, table) if table else {}),
    }
    return render(request, "datasets/detail.html", context)


def details_form(item: Any) -> Form:
    return Form(items.Details, {name: getattr(item, name) for name in ("name", "description", "tags")}, "details")


def _offers(dataset: Dataset, table: Table) -> dict[str, Any]:
    """The kinds and studies that suit the table, best first, and the other kinds."""
    kinds: list[tuple[Any, str]] = [
        (kind, f"/new/{kind.slug}/?dataset={dataset.pk}")
        for kind in KINDS.values()
        if "dataset" in kind.options().fields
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
    values = (suggestion.options if suggestion else {}) | STUDIES[name].options().from_form(request.GET)
    context = {"dataset": dataset, "study": STUDIES[name], "form": Form(STUDIES[name].options, values, table=table)}
    return render(request, [f"studies/{name}.html", "studies/form.html"], context)
