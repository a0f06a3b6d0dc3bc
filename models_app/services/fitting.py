"""Work that ends in a new version: a fit, a refit, or an operation that changes a model."""

from functools import cached_property
from pathlib import PurePath
from typing import Any

from models_app.compute.errors import InputError
from models_app.kinds.contract import Change, Cost, Kind
from models_app.kinds.options import ColumnField, ColumnsField, Options
from models_app.models import Caller, Job, SavedModel
from models_app.models.base import NAME_LENGTH
from models_app.services import items, versions
from models_app.services.arguments import BaseVersion, ChangeOfVersion, Placement, attach, new_job, split, workspace_for
from models_app.services.dispatch import at_once, submit
from models_app.services.model_files import load_model
from models_app.services.reports import Served, unstored
from models_app.services.tasks import Overtaken, Task, TaskWithOptions
from models_app.studies.registry import KINDS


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

    @cached_property
    def additions(self) -> list["ChangeTask"]:
        """What was added to the model since its last fit on this data, to be added again."""
        added = versions.additions(self.job.version) if self.job.version else []
        return [_changing(self.job.caller, self.model, each["operation"], each["arguments"]) for each in added]

    def estimate(self) -> Cost:
        fit = self.model.spec.estimate(self.inputs)
        return sum((Cost(addition.estimate().seconds) for addition in self.additions), fit)

    def compute(self) -> None:
        fitted = self.model.spec.fit(self.inputs)
        for addition in self.additions:
            try:
                fitted = addition.change.run(fitted, addition.inputs)
            except InputError as error:
                raise InputError(
                    f"What was added since the last fit does not suit these options. {error.message}"
                ) from None
        self.content = versions.store_content(self.model.spec, fitted)

    def record(self) -> None:
        job, dataset = self.job, self.job.dataset
        job.made = versions.add(
            self.model,
            job.base_version,
            created_by=job.created_by,
            origin="Refitted" if self.model.has_content else "Fitted",
            options=job.arguments,
            upload=job.upload,
            grew_from=job.version.number if job.version else None,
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
        addition = {"operation": job.operation, "arguments": job.arguments} if self.change.adds_data else {}
        fields |= versions.fields_of(self.source, versions.PROVENANCE)
        job.made = versions.add(model, grew_from=self.source.number, addition=addition, **fields)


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


def without_data(kind: Kind[Any], options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in kind.sources}


def _without_columns(kind: Kind[Any], options: dict[str, Any]) -> dict[str, Any]:
    fields = kind.options.shared().fields
    columns = {key for key, field in fields.items() if isinstance(field, ColumnField | ColumnsField)} | {
        "where",
        "recode",
    }
    return {key: value for key, value in options.items() if key not in columns}


def _is_same(before: Any, now: Any) -> bool:
    """A form sends text back with other line ends."""
    are_texts = isinstance(before, str) and isinstance(now, str)
    return before.strip().splitlines() == now.strip().splitlines() if are_texts else before == now


def refit(caller: Caller, model: SavedModel, data: Any, keep_options: bool = True) -> Task:
    """With `keep_options`, those that are not given stay as they were, and null returns one to its default."""
    kind, latest = model.spec, model.current
    base, given = split(data, BaseVersion, kind.options)
    versions.refuse_stale(latest.number if latest else 0, base.get("base_version"))
    options, upload = last_fit(model)
    sources = kind.sources & given.keys()
    has_same_data = all(_is_same(options.get(key), given[key]) for key in sources)
    if sources:
        options = options if sources & options.keys() else _without_columns(kind, options)
        options, upload = without_data(kind, options), {}
    if keep_options:
        given = {key: value for key, value in (options | given).items() if value is not None}
    # It draws on the latest version, so it must not land on top of one that came later.
    history = {"base_version": latest.number, "version": latest if has_same_data else None} if latest else {}
    task = _fitting(caller, model, given, upload=upload, **history)
    if latest is None and task.inputs:  # Valid options take the place of a first fit that is still under way.
        items.cancel_work_on(model)
    return submit(task)


def _changing(caller: Caller, model: SavedModel, operation: str, given: dict[str, Any], **fields: Any) -> ChangeTask:
    job = new_job(
        caller, Job.Action.CHANGE, workspace_id=model.workspace_id, model=model, operation=operation, **fields
    )
    task = ChangeTask(job)
    attach(job, given, task.options)
    return task


def change(caller: Caller, model: SavedModel, operation: Change[Any], data: Any) -> Task:
    outer, given = split(data, ChangeOfVersion, operation.options)
    versions.refuse_stale(versions.find(model).number, outer.get("base_version"))
    version = versions.find(model, outer["version"]) if "version" in outer else None
    return submit(
        _changing(caller, model, operation.name, given, version=version, base_version=outer.get("base_version"))
    )
