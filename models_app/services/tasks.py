"""A task does one job's work, the same way inside a request and on a worker."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial

from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.db import transaction

from models_app.intake.stored import open_table
from models_app.intake.table import Table
from models_app.kinds.contract import Cost, File, Inputs
from models_app.kinds.options import Options
from models_app.models import Dataset, Job, Role, SavedModel, Workspace
from models_app.services import files
from models_app.services.errors import Conflict
from models_app.services.reports import Served

_TRIES = 25


class Overtaken(Exception):
    """What the task started from has changed, and it should start again."""


class Task(ABC):
    needs = Role.EDITOR
    # An answer that was not stored.
    served: Served | None = None

    def __init__(self, job: Job) -> None:
        self.job = job

    @property
    def item(self) -> SavedModel | Dataset | None:
        """What the task gives content to, and whose page shows its progress."""
        return None

    @abstractmethod
    def estimate(self) -> Cost: ...

    @abstractmethod
    def compute(self) -> None:
        """The slow part, outside any transaction. It may store files, and changes no row."""

    @abstractmethod
    def record(self) -> None:
        """Makes the result visible, inside one transaction."""

    def check_access(self) -> None:
        if not self.job.created_by.is_active:
            raise PermissionDenied
        Workspace.objects.fetch(self.job.caller, self.job.workspace_id, self.needs)
        if self.job.dataset_id:
            Dataset.objects.fetch(self.job.caller, self.job.dataset_id)

    def perform(self, finish: Callable[[], None] = lambda: None) -> None:
        """`finish` shares the transaction, so the result and the job's end are seen together or not at all."""
        for _ in range(_TRIES):
            self.compute()
            try:
                with transaction.atomic():
                    self.check_access()
                    self.record()
                    finish()
            except Overtaken:
                continue
            return
        raise Conflict("Others are changing this model too quickly. Try again.")


class TaskWithOptions(Task):
    @property
    @abstractmethod
    def options(self) -> type[Options]: ...

    sees_rows = True

    @cached_property
    def inputs(self) -> Inputs:
        job, file = self.job, None
        given = dict(job.arguments)
        if job.upload:
            file = File(job.upload["name"], files.local_path(job.upload["key"]).read_bytes())
            given["file"] = ContentFile(file.content, file.name)
        options = self.options.parse(given)
        if file:
            options["file"] = file.name
        return Inputs(options, table_of(job.dataset) if job.dataset else None, file, self.sees_rows)


def table_of(dataset: Dataset) -> Table:
    return open_table(dataset.table_description, partial(files.local_path, dataset.table_key))
