"""Work that ends in a new version: a fit, a refit, or an operation that changes a model."""

from pathlib import PurePath
from typing import Any

from models_app.kinds.contract import Change, Cost, Kind
from models_app.kinds.options import Options
from models_app.models import Caller, Job, SavedModel
from models_app.models.base import NAME_LENGTH
from models_app.services import versions
from models_app.services.arguments import BaseVersion, ChangeOfVersion, Placement, attach, new_job, split, workspace_for
from models_app.services.dispatch import at_once, submit
from models_app.services.model_files import load_model
from models_app.services.reports import Served, unstored
from models_app.services.tasks import Overtaken, Task, TaskWithOptions
from models_app.studies.registry import KINDS

# The options that bring a fit its data. A refit that names one of them leaves the old data behind.
_SOURCES = {"dataset", "file", "text", "sequences", "points", "rows"}


class _ModelTask(TaskWithOptions):
    @property
    def model(self) -> SavedModel:
        assert self.job.model
        return self.job.model


class FitTask(_ModelTask):
    @property
    def item(self) -> SavedModel | None:
        return None if self.model.has_content else self.model

    @property
    def options(self) -> type[Options]:
        return self.model.spec.options

    def estimate(self) -> Cost:
        return self.model.spec.estimate(self.inputs)

    def compute(self) -> None:
        self.content = versions.store_content(self.model.spec, self.model.spec.fit(self.inputs))

    def record(self) -> None:
        job, dataset = self.job, self.job.dataset
        job.made = versions.add(
            self.model,
            job.base_version,
            created_by=job.created_by,
            origin="Refitted" if self.model.has_content else "Fitted",
            options=job.arguments,
            upload=job.upload,
            seed=self.inputs.options.get("seed"),
            dataset=dataset,
            dataset_name=dataset.name if dataset else job.upload.get("name", "")[:NAME_LENGTH],
            dataset_checksum=dataset.checksum if dataset else "",
            **self.content,
        )


class ChangeTask(_ModelTask):
    """A job with no version changes whichever is the latest when it runs, so that no concurrent change is lost."""

    @property
    def change(self) -> Change[Any]:
        change = self.model.spec.operation(self.job.operation)
        assert isinstance(change, Change)
        return change

    @property
    def options(self) -> type[Options]:
        return self.change.options

    def estimate(self) -> Cost:
        fitted = load_model(self.model.spec, self.job.version or versions.find(self.model))
        return self.change.estimate(fitted, self.inputs)

    def compute(self) -> None:
        history = self.model.versions
        self.source = history.get(pk=self.job.version_id) if self.job.version_id else history.latest("number")
        changed = self.change.run(load_model(self.model.spec, self.source), self.inputs)
        self.content = versions.store_content(KINDS[self.change.saves_as or self.model.kind], changed)

    def record(self) -> None:
        job, model = self.job, self.model
        fields = {"created_by": job.created_by, "origin": self.change.title, **self.content}
        if kind := self.change.saves_as:
            name = f"{model.name} ({KINDS[kind].title.lower()})"[:NAME_LENGTH]
            opened = SavedModel(workspace_id=model.workspace_id, created_by=job.created_by, kind=kind, name=name)
            job.made = versions.add(opened, **fields)
            return
        if versions.latest_number(model, job.base_version) != self.source.number and not job.version:
            raise Overtaken
        job.made = versions.add(model, **versions.fields_of(self.source, versions.PROVENANCE), **fields)


def _fitting(caller: Caller, model: SavedModel, given: dict[str, Any], **fields: Any) -> FitTask:
    job = new_job(caller, Job.Action.FIT, workspace_id=model.workspace_id, model=model, **fields)
    attach(job, given, model.spec.options)
    return FitTask(job)


def fit(caller: Caller, kind: Kind[Any], data: Any) -> Task:
    placement, given = split(data, Placement, kind.options)
    workspace = workspace_for(caller, placement.get("workspace"))
    model = SavedModel(workspace=workspace, created_by=caller.user, kind=kind.slug)
    task = _fitting(caller, model, given)
    source = task.job.dataset.name if task.job.dataset else task.job.upload.get("name")
    default_name = f"{kind.title} of {PurePath(source.removesuffix('.gz')).stem}" if source else kind.title
    model.name = placement.get("name") or default_name[:NAME_LENGTH]
    return submit(task)


def preview(caller: Caller, kind: Kind[Any], data: Any) -> Served:
    """A small fit's report, with nothing saved."""
    _, given = split(data, Placement, kind.options)
    given.pop("base_version", None)
    task = _fitting(caller, SavedModel(kind=kind.slug), given)
    with at_once(task.estimate(), "This is too large to preview. Save it to see it."):
        return unstored(kind.describe(kind.fit(task.inputs)))


def last_fit(model: SavedModel) -> tuple[dict[str, Any], dict[str, str]]:
    """The options and the upload from which a refit starts."""
    if model.current is None:
        return (model.job.arguments, model.job.upload) if model.job else ({}, {})
    if model.spec.editable and (options := model.spec.editable(load_model(model.spec, model.current))):
        return options, {}
    return model.current.options, model.current.upload


def without_data(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in _SOURCES}


def refit(caller: Caller, model: SavedModel, data: Any, keep_options: bool = True) -> Task:
    """With `keep_options`, those that are not given stay as they were, and null returns one to its default."""
    base, given = split(data, BaseVersion, model.spec.options)
    versions.refuse_stale(model.current.number if model.current else 0, base.get("base_version"))
    options, upload = last_fit(model)
    if _SOURCES & given.keys():
        options, upload = without_data(options), {}
    if keep_options:
        given = {key: value for key, value in (options | given).items() if value is not None}
    return submit(_fitting(caller, model, given, upload=upload, **base))


def change(caller: Caller, model: SavedModel, operation: Change[Any], data: Any) -> Task:
    outer, given = split(data, ChangeOfVersion, operation.options)
    versions.refuse_stale(versions.find(model).number, outer.get("base_version"))
    job = new_job(
        caller,
        Job.Action.CHANGE,
        workspace_id=model.workspace_id,
        model=model,
        operation=operation.name,
        version=versions.find(model, outer["version"]) if "version" in outer else None,
        base_version=outer.get("base_version"),
    )
    attach(job, given, operation.options)
    return submit(ChangeTask(job))
