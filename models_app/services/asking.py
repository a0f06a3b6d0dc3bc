"""Work that ends in a report: a question put to a model, or a study of a dataset."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.utils import timezone

from models_app.compute.errors import InputError
from models_app.kinds.contract import Cost, Question, Study
from models_app.kinds.options import Options
from models_app.models import Caller, Dataset, Job, Role, SavedModel, ShareLink
from models_app.report import Report
from models_app.services import memory, versions
from models_app.services.arguments import WhichVersion, attach, new_job, split
from models_app.services.dispatch import at_once, submit
from models_app.services.model_files import load_model
from models_app.services.reports import store_report, unstored
from models_app.services.tasks import Task, TaskWithOptions
from models_app.studies.registry import STUDIES

_MOST_CELLS_WHOLE = 50_000


def _is_small(report: Report) -> bool:
    return sum(sheet.frame.height * sheet.frame.width for sheet in report.tables.values()) <= _MOST_CELLS_WHOLE


class _ReportTask(TaskWithOptions):
    needs = Role.VIEWER
    keep = False

    @property
    @abstractmethod
    def report(self) -> Report: ...

    def perform(self, finish: Callable[[], None] = lambda: None) -> None:
        job = self.job
        if job._state.adding and not (self.keep or job.dataset or job.upload) and _is_small(self.report):
            self.served = unstored(self.report)
        else:
            super().perform(finish)

    def compute(self) -> None:
        self.job.report_key = store_report(self.report)

    def record(self) -> None:
        if self.job._state.adding:
            self.job.status, self.job.progress, self.job.finished = Job.Status.READY, 1, timezone.now()
            self.job.save()


class AskTask(_ReportTask):
    @cached_property
    def question(self) -> Question[Any]:
        assert self.job.model
        question = self.job.model.spec.operation(self.job.operation)
        assert isinstance(question, Question)
        return question

    @cached_property
    def fitted(self) -> Any:
        assert self.job.model and self.job.version
        return load_model(self.job.model.spec, self.job.version)

    @property
    def options(self) -> type[Options]:
        return self.question.options

    def estimate(self) -> Cost:
        return self.question.estimate(self.fitted, self.inputs)

    @cached_property
    def report(self) -> Report:
        assert self.job.version
        report = self.question.run(self.fitted, self.inputs)
        if weigh := self.job.model and self.job.model.spec.held_bytes:
            memory.remember(self.job.version.model_key, self.fitted, weigh(self.fitted))
        return report


class StudyTask(_ReportTask):
    @property
    def options(self) -> type[Options]:
        return STUDIES[self.job.operation].options

    def estimate(self) -> Cost:
        return STUDIES[self.job.operation].estimate(self.inputs)

    @cached_property
    def report(self) -> Report:
        return STUDIES[self.job.operation].run(self.inputs)


def ask(caller: Caller, model: SavedModel, question: Question[Any], data: Any, keep: bool = False) -> Task:
    """With `keep`, even a small answer is stored, so that it has a page and its tables have addresses."""
    outer, given = split(data, WhichVersion, question.options)
    version = versions.find(model, outer.get("version"))
    job = new_job(
        caller, Job.Action.ASK, workspace_id=model.workspace_id, model=model, version=version, operation=question.name
    )
    attach(job, given, question.options)
    task = AskTask(job)
    task.keep = keep
    return submit(task)


def ask_as_visitor(link: ShareLink, question: Question[Any], data: Any) -> Task:
    _, given = split(data, Options, question.options)
    for option in {"dataset", "file", "version"} & given.keys():
        raise InputError("A shared link takes only values typed into the question itself.", option)
    job = Job(action=Job.Action.ASK, model=link.model, version=link.model.current, operation=question.name)
    job.arguments, job.status = given, Job.Status.READY
    task = AskTask(job)
    task.sees_rows = link.shows_rows
    too_large = "This is more than a shared link can answer. Ask for less, or ask the owner for an account."
    with at_once(task.estimate(), too_large):
        report = task.report if link.shows_rows else task.report.for_visitors()
    if not _is_small(report):
        raise InputError(too_large)
    task.served = unstored(report)
    return task


def study(caller: Caller, dataset: Dataset, which: Study, data: Any) -> Task:
    _, given = split(data, Options, which.options)
    job = new_job(caller, Job.Action.STUDY, workspace_id=dataset.workspace_id, operation=which.name)
    attach(job, given | {"dataset": str(dataset.pk)}, which.options)
    return submit(StudyTask(job))
