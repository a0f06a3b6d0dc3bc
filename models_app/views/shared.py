"""A model as the visitor of a shared link sees it, and the owner's preview of that."""

from dataclasses import replace
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from models_app.models import Role, SavedModel, ShareLink
from models_app.services import answers, asking, sharing, versions
from models_app.services.answers import Answer
from models_app.views.asking import answered, table_page
from models_app.views.context import caller_of
from models_app.views.models import render_overview
from models_app.views.reports import report_context, sent_data


def _show(request: HttpRequest, link: ShareLink, answer: Answer, base: str, **extra: Any) -> HttpResponse:
    tab = "tables" if request.GET.get("tab") == "tables" else "overview"
    context = {**report_context(answer), "model": link.model, "kind": link.model.spec, "base": base, "tab": tab}
    context |= {"visitor": True, "hides_rows": not link.shows_rows, "is_latest": True, **extra}
    if tab == "tables":
        return render(request, "models/tables.html", context)
    return render_overview(request, context, sharing.questions_for(link))


@login_not_required
@require_safe
def page(request: HttpRequest, token: str) -> HttpResponse:
    link = sharing.find_link(token)
    return _show(request, link, answers.of_link(link), link.get_absolute_url())


@login_not_required
@csrf_exempt  # It acts for nobody and changes nothing.
@require_POST
def ask(request: HttpRequest, token: str, name: str) -> HttpResponse:
    link = sharing.find_link(token)
    task = asking.ask_as_visitor(link, sharing.admit(link, name), sent_data(request))
    return answered(request, answers.of_task(task), task.job, link.api_path, "", visitor=True)


@login_not_required
@require_safe
def rows(request: HttpRequest, token: str, name: str) -> HttpResponse:
    return table_page(request, answers.of_link(sharing.find_link(token)), name, visitor=True)


def _imagined_link(request: HttpRequest, pk: Any) -> ShareLink:
    model = SavedModel.objects.with_current().fetch(caller_of(request), pk, Role.EDITOR)
    versions.find(model)
    return ShareLink(model=model)


@require_safe
def preview(request: HttpRequest, pk: Any) -> HttpResponse:
    link = _imagined_link(request, pk)
    answer = replace(answers.of_link(link), subject=link.model)
    return _show(request, link, answer, f"{link.model.get_absolute_url()}preview/", is_preview=True)


@require_POST
def ask_in_preview(request: HttpRequest, pk: Any, name: str) -> HttpResponse:
    link = _imagined_link(request, pk)
    task = asking.ask_as_visitor(link, sharing.question_named(link, name), sent_data(request))
    return answered(request, answers.of_task(task), task.job, "", "", visitor=True, call=None)
