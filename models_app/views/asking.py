"""Questions put from a page, their answers, and the pages of jobs."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from models_app.kinds.contract import Change
from models_app.models import Dataset, Job, Role, SavedModel
from models_app.services import answers, asking, fitting
from models_app.services.answers import Answer
from models_app.studies.registry import STUDIES
from models_app.views.context import caller_of
from models_app.views.reports import json_answer, report_context, sent_data


@require_POST
def ask(request: HttpRequest, pk: Any, name: str) -> HttpResponse:
    caller = caller_of(request)
    model = SavedModel.objects.kept().fetch(caller, pk)
    operation = model.spec.operation(name)
    if operation is None:
        raise Http404("There is no such question.")
    if isinstance(operation, Change):
        caller.require(Role.EDITOR, model.role)
        return json_answer(request, answers.of_task(fitting.change(caller, model, operation, sent_data(request))))
    task = asking.ask(caller, model, operation, sent_data(request), keep="keep" in request.GET)
    return answered(request, answers.of_task(task), task.job, model.api_path, model.get_absolute_url())


def answered(request: HttpRequest, answer: Answer, job: Job, api_path: str, base: str, **extra: Any) -> HttpResponse:
    """The answer as a piece of a page or, for a script that asks for it, as JSON."""
    if request.headers.get("Accept") == "application/json":
        return json_answer(request, answer)
    assert job.model and job.version
    pinned = {} if extra.get("visitor") else {"version": job.version.number}
    context = {
        **report_context(answer),
        "operation": job.model.spec.operation(job.operation),
        "call": None if job.upload else {"path": f"{api_path}{job.operation}/", "body": job.arguments | pinned},
        "keep_url": f"{base}ask/{job.operation}/?keep",
        **extra,
    }
    return render(request, [f"kinds/{job.model.kind}/answer/{job.operation}.html", "answers/answer.html"], context)


@require_safe
def job_page(request: HttpRequest, pk: Any) -> HttpResponse:
    job = Job.objects.fetch(caller_of(request), pk)
    answer = answers.of_job(job)
    if answer.subject and not isinstance(answer.subject, Job):
        return redirect(answer.subject)
    if "part" in request.GET and job.model and job.only_reads:
        return answered(request, answer, job, job.model.api_path, job.model.get_absolute_url())
    source = job.model or job.dataset
    doing = (
        STUDIES.get(job.operation)
        if job.action == Job.Action.STUDY
        else job.model and job.model.spec.operation(job.operation)
    )
    call = {"path": f"{source.api_path}{job.operation}/", "body": job.arguments} if doing and not job.upload else None
    return render(
        request,
        "answers/page.html",
        {**report_context(answer), "source": source, "job": job, "operation": doing, "call": call},
    )


@require_safe
def progress(request: HttpRequest, group: str, pk: Any) -> HttpResponse:
    answer = _answer_in(request, group, pk)
    job = answer.job
    return JsonResponse(
        {
            "pending": answer.is_pending,
            **({"progress": job.progress, "doing": job.doing, "status": job.status} if job else {}),
        }
    )


@require_safe
def rows(request: HttpRequest, group: str, pk: Any, name: str) -> HttpResponse:
    return table_page(request, _answer_in(request, group, pk), name)


def table_page(request: HttpRequest, answer: Answer, name: str, **extra: Any) -> HttpResponse:
    if not answer.served or name not in answer.served.report.tables:
        raise Http404("There is no such table.")
    offset = request.GET.get("offset", "")
    context = {**report_context(answer), "name": name, "offset": int(offset[:12]) if offset.isdecimal() else 0}
    return render(request, "partials/table_page.html", context | extra)


def _answer_in(request: HttpRequest, group: str, pk: Any) -> Answer:
    caller = caller_of(request)
    if group == "jobs":
        return answers.of_job(Job.objects.defer("arguments").fetch(caller, pk))
    if group == "datasets":
        return answers.of_dataset(Dataset.objects.kept().fetch(caller, pk))
    model = SavedModel.objects.with_current().fetch(caller, pk)
    return answers.of_named_version(model, request.GET.get("version"))
