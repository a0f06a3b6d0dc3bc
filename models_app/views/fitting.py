"""The form that fits a new model or a new version."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from models_app.kinds.contract import Kind
from models_app.models import Dataset, Job, Role, SavedModel
from models_app.services import fitting, versions
from models_app.services.answers import Answer
from models_app.services.tasks import table_of
from models_app.studies.registry import KINDS
from models_app.views.context import caller_of, writable_workspace
from models_app.views.forms import Form, datasets_offered
from models_app.views.reports import json_answer, sent_data


def _kind(slug: str) -> Kind[Any]:
    if slug not in KINDS:
        raise Http404("There is no such kind of model.")
    return KINDS[slug]


@require_safe
def new(request: HttpRequest, slug: str) -> HttpResponse:
    return _form_page(request, _kind(slug), None, {})


@require_safe
def edit(request: HttpRequest, pk: Any) -> HttpResponse:
    model = SavedModel.objects.kept().fetch(caller_of(request), pk, Role.EDITOR)
    options, upload = fitting.last_fit(model)
    if "job" in request.GET:
        options = Job.objects.filter(model=model).fetch(caller_of(request), request.GET["job"]).arguments
    about = {"upload_name": upload.get("name"), "has_additions": model.current and versions.additions(model.current)}
    return _form_page(request, model.spec, model, options, **about)


def _form_page(
    request: HttpRequest, kind: Kind[Any], model: SavedModel | None, options: dict[str, Any], **extra: Any
) -> HttpResponse:
    chosen, dataset = request.GET.get("dataset"), None
    try:
        dataset = (
            Dataset.objects.kept().exclude(table_key="").fetch(caller_of(request), chosen or options.get("dataset"))
        )
    except Http404:
        if chosen:  # The dataset of an earlier fit may well be gone, and the form then asks for another.
            raise
    table = table_of(dataset) if dataset else None
    suggestion = kind.suggest(table) if table and not model else None
    values = fitting.without_data(kind, options) if chosen else dict(options)
    values |= suggestion.options if suggestion else {}
    values |= kind.options.shared().from_form(request.GET) | {"dataset": str(dataset.pk) if dataset else None}
    context = {
        "kind": kind,
        "model": model,
        "dataset": dataset,
        "earlier": {"options": options, "sources": kind.sources & options.keys()} if model and not chosen else None,
        "workspace": writable_workspace(request, dataset and dataset.workspace_id),
        "form": Form(kind.options, values, table=table, datasets=datasets_offered(request)),
        **extra,
    }
    return render(request, [f"kinds/{kind.slug}/form.html", "models/form.html"], context)


@require_POST
def preview(request: HttpRequest, slug: str) -> HttpResponse:
    served = fitting.preview(caller_of(request), _kind(slug), sent_data(request))
    return json_answer(request, Answer(None, served))
