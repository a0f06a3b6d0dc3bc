"""A saved model's tabs."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import select_template
from django.views.decorators.http import require_safe

from models_app.api.media import parse_json
from models_app.compute.errors import InputError
from models_app.kinds.contract import Change, Question
from models_app.models import Caller, Dataset, Job, Role, SavedModel
from models_app.services import answers, comparing, sharing, versions
from models_app.services.answers import Answer
from models_app.services.arguments import dataset_named
from models_app.services.examples import GALLERY
from models_app.services.tasks import table_of
from models_app.views.context import caller_of
from models_app.views.datasets import details_form
from models_app.views.forms import Form, datasets_offered
from models_app.views.reports import report_context

_MOST_MODELS_OFFERED = 100


@dataclass(frozen=True)
class Panel:
    """One operation in the Ask panel."""

    operation: Question[Any] | Change[Any]
    form: Form
    template: Any
    is_open: bool

    @property
    def writes(self) -> bool:
        return isinstance(self.operation, Change)


def _latest_job(caller: Caller, model: SavedModel, since: datetime) -> Job | None:
    """The caller's change to the model that is still under way, or that has failed since its latest version."""
    is_news = Q(finished=None) | Q(status=Job.Status.FAILED, finished__gt=since)
    return (
        Job.objects.writing()
        .filter(is_news, model=model, created_by=caller.user)
        .defer("arguments")
        .order_by("created")
        .last()
    )


def _context(request: HttpRequest, pk: Any, tab: str, needed: Role = Role.VIEWER) -> dict[str, Any]:
    caller = caller_of(request)
    model = SavedModel.objects.with_current().fetch(caller, pk, needed)
    answer = answers.of_named_version(model, request.GET.get("version"))
    return {
        **report_context(answer),
        "model": model,
        "item": model,
        "kind": model.spec,
        "tab": tab,
        "base": model.get_absolute_url(),
        "can_edit": caller.may(Role.EDITOR, model.role),
        "sees_dataset": lambda: (
            answer.version and Dataset.objects.kept().visible_to(caller).filter(pk=answer.version.dataset_id).exists()
        ),
        "own_job": lambda: model.current and _latest_job(caller, model, since=model.current.created),
        "is_latest": answer.version == model.current,
    }


def render_overview(
    request: HttpRequest, context: dict[str, Any], operations: list[Any], datasets: Any = ()
) -> HttpResponse:
    """`?ask=NAME&arguments=JSON` opens that question, filled in."""
    answer: Answer = context["answer"]
    assert answer.served and answer.version
    slug, report = context["kind"].slug, answer.served.report
    example = GALLERY.get(request.GET.get("example", ""), (None, None))[1]
    opened = example.operation if example else request.GET.get("ask") or (operations and operations[0].name)
    arguments, table = parse_json(request.GET.get("arguments") or "{}"), None
    if "dataset" in arguments and not context.get("visitor"):
        with suppress(InputError):
            table = table_of(dataset_named(caller_of(request), str(arguments["dataset"])))
    states = report.page.get("states") or report.summary.get("states")
    panels = [
        Panel(
            operation,
            Form(
                operation.options,
                arguments if operation.name == opened else {},
                prefix=operation.name,
                table=table if operation.name == opened else None,
                states=states if isinstance(states, list) else (),
                datasets=datasets,
            ),
            select_template([f"kinds/{slug}/ask/{operation.name}.html", "partials/all_fields.html"]),
            operation.name == opened,
        )
        for operation in operations
        if operation.name not in report.page.get("not_asked", ())
    ]
    script_data = {"base": context["base"], "version": answer.version.number, "page": report.page}
    extra = {"panels": panels, "example": example, "script_data": script_data}
    return render(request, [f"kinds/{slug}/page.html", "models/page.html"], context | extra)


@require_safe
def overview(request: HttpRequest, pk: Any) -> HttpResponse:
    context = _context(request, pk, "overview")
    if context["version"] is None:
        return render(request, "models/unfinished.html", context)
    may_change = context["can_edit"] and context["is_latest"]
    operations = [each for each in context["kind"].operations if may_change or isinstance(each, Question)]
    return render_overview(request, context, operations, datasets_offered(request))


@require_safe
def tables(request: HttpRequest, pk: Any) -> HttpResponse:
    return render(request, "models/tables.html", _context(request, pk, "tables"))


@require_safe
def history(request: HttpRequest, pk: Any) -> HttpResponse:
    context = _context(request, pk, "versions")
    model = context["model"]
    others = SavedModel.objects.kept().visible_to(caller_of(request)).exclude(pk=pk).exclude(current=None)
    context |= {
        "found": Paginator(model.versions.select_related("created_by").order_by("-number"), 25).get_page(
            request.GET.get("page")
        ),
        "aliases": versions.aliases(model),
        "alias_history": versions.alias_history(model),
        "form": Form(versions.AliasOptions, {"version": model.current and model.current.number}),
        "others": others.order_by("-updated").values("id", "name")[:_MOST_MODELS_OFFERED],
    }
    return render(request, "models/versions.html", context)


@require_safe
def compare(request: HttpRequest, pk: Any) -> HttpResponse:
    context = _context(request, pk, "versions")
    comparison = comparing.compare(caller_of(request), context["model"], request.GET)
    sides = [report_context(side) for side in (comparison.first, comparison.second)]
    return render(request, "models/compare.html", context | report_context(comparison.answer) | {"sides": sides})


@require_safe
def share(request: HttpRequest, pk: Any) -> HttpResponse:
    context = _context(request, pk, "sharing")
    links = sharing.links_of(context["model"]) if context["can_edit"] else []
    return render(request, "models/sharing.html", context | {"links": links, "form": Form(sharing.LinkOptions)})


@require_safe
def settings(request: HttpRequest, pk: Any) -> HttpResponse:
    context = _context(request, pk, "settings", Role.EDITOR)
    return render(request, "models/settings.html", context | {"details_form": details_form(context["model"])})
