"""The lists: recent models, datasets, examples and the bin."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from models_app.models import Dataset, SavedModel
from models_app.report import to_json
from models_app.services import examples, items
from models_app.studies.registry import KINDS
from models_app.views.context import caller_of, current_workspace, writable_workspace

_PER_PAGE = 25


def _page(request: HttpRequest, rows: Any) -> Any:
    return Paginator(rows, _PER_PAGE).get_page(request.GET.get("page"))


def _found(request: HttpRequest, rows: Any) -> dict[str, Any]:
    search = request.GET.get("search", "")
    here = rows.visible_to(caller_of(request)).filter(workspace=current_workspace(request))
    return {"search": search, "found": _page(request, here.matching(search).select_related("created_by"))}


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "home.html", {**_found(request, SavedModel.objects.with_current()), "kinds": KINDS.values()})


@require_safe
def datasets(request: HttpRequest) -> HttpResponse:
    rows = Dataset.objects.kept().select_related("job").defer("table_description").order_by("-updated")
    return render(request, "datasets/list.html", _found(request, rows))


@require_safe
def gallery(request: HttpRequest) -> HttpResponse:
    return render(request, "examples.html", {"kinds": KINDS.values()})


@require_POST
def open_example(request: HttpRequest, slug: str) -> HttpResponse:
    model, arguments = examples.create(caller_of(request), slug, {"workspace": writable_workspace(request).pk})
    query = QueryDict(mutable=True)
    query.update({"example": slug, "arguments": to_json(arguments).decode()})
    return redirect(f"{model.get_absolute_url()}?{query.urlencode()}")


@require_safe
def bin_page(request: HttpRequest) -> HttpResponse:
    binned = items.bin_of(caller_of(request), workspace=current_workspace(request))
    return render(request, "bin.html", {"found": _page(request, binned)})
