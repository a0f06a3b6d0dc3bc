"""Uploading files, and reading them into a table."""

import hashlib
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

from django.core.files import File
from django.http import Http404
from django.utils import timezone

from models_app.compute.errors import InputError
from models_app.compute.parallel import meanwhile
from models_app.intake.describe import describe_table
from models_app.intake.limits import UPLOAD_BYTES
from models_app.intake.read import SourceFile, read_files, table_from_frame
from models_app.intake.stored import write_table
from models_app.intake.table import Table
from models_app.kinds.contract import Cost
from models_app.kinds.options import Options
from models_app.kinds.row_options import ReadingOptions
from models_app.models import Caller, Dataset, Job
from models_app.models.base import NAME_LENGTH
from models_app.report import to_json
from models_app.services import files, items, jobs
from models_app.services.answers import Answer
from models_app.services.arguments import Placement, new_job, split, workspace_for
from models_app.services.dispatch import submit
from models_app.services.reports import store_report
from models_app.services.tasks import Task

_BYTES_A_SECOND = 100e6
_MEMORY_PER_BYTE = 6
# By how a file begins: how many bytes of CSV take as long to read as one of its own, and as much memory.
_HEAVIER = {b"\x1f\x8b": (10, 8), b"PAR1": (10, 8), b"PK": (100, 10), b"\xd0\xcf": (20, 4), b"{": (8, 1), b"[": (8, 3)}


class ReadTask(Task):
    @property
    def item(self) -> Dataset:
        assert self.job.dataset
        return self.job.dataset

    def estimate(self) -> Cost:
        with files.local_path(self.item.originals[0]["key"]).open("rb") as first:
            start = first.read(4)
        slower, larger = next((factors for mark, factors in _HEAVIER.items() if start.startswith(mark)), (1, 1))
        unpacked = min(self.item.size * larger, UPLOAD_BYTES.most)
        return Cost(self.item.size * slower / _BYTES_A_SECOND, unpacked * _MEMORY_PER_BYTE)

    def check_access(self) -> None:
        workspace_for(self.job.caller, self.job.workspace_id)

    def compute(self) -> None:
        overrides = self.job.arguments
        sources = [SourceFile(each["name"], files.local_path(each["key"])) for each in self.item.originals]
        with meanwhile(lambda: _checksum([source.path for source in sources], overrides)) as checksum:
            self.content = _stored(read_files(sources, ReadingOptions.parse(overrides)))
        self.content |= {"overrides": overrides, "checksum": checksum.result(), "updated": timezone.now()}

    def record(self) -> None:
        if self.item._state.adding:
            self.item.save()
        Dataset.objects.filter(pk=self.item.pk).update(job=None, **self.content)


def _checksum(paths: Sequence[Path], overrides: dict[str, Any]) -> str:
    checksum = hashlib.sha256(to_json(overrides) if overrides else b"")
    for path in paths:
        with path.open("rb") as content:
            hashlib.file_digest(content, lambda: checksum)
    return checksum.hexdigest()


def _stored(table: Table) -> dict[str, Any]:
    with files.scratch_path() as path:
        description = write_table(table, path)
        table_key = files.store_path("tables", path)
    report_key = store_report(describe_table(table))
    return {"rows": table.rows, "table_description": description, "table_key": table_key, "report_key": report_key}


def upload(caller: Caller, uploads: Sequence[File], data: Any, keep_unread: bool = False) -> Task:
    """With `keep_unread`, files that cannot be read still become a dataset, on whose page overrides can be tried."""
    placement, overrides = split(data, Placement, ReadingOptions)
    overrides.pop("file", None)
    workspace = workspace_for(caller, placement.get("workspace"))
    ReadingOptions.parse(overrides)
    if not uploads:
        raise InputError("No file was sent. Send it as the multipart field 'file'.", "file")
    size = sum(each.size for each in uploads)
    UPLOAD_BYTES.check(size, "The upload")
    others = f" and {len(uploads) - 1} more" if len(uploads) > 1 else ""
    dataset = Dataset(
        workspace=workspace,
        created_by=caller.user,
        name=placement.get("name") or f"{PurePath(uploads[0].name or 'Data').name}{others}"[:NAME_LENGTH],
        originals=[files.store_upload(each) for each in uploads],
        size=size,
    )
    task = _reading(caller, dataset, overrides)
    try:
        return submit(task)
    except InputError as error:
        if not keep_unread or not size:
            raise
        kept = Dataset(
            **{key: getattr(dataset, key) for key in ("workspace", "created_by", "name", "originals", "size")}
        )
        task = _reading(caller, kept, overrides)
        task.job.status, task.job.error, task.job.finished = Job.Status.FAILED, error.message, timezone.now()
        jobs.save_with(task.job, kept)
        return task


def read_again(caller: Caller, dataset: Dataset, data: Any) -> Task:
    """With these overrides in place of the last. Until it succeeds, the table stays as it was."""
    _, overrides = split(data, Options, ReadingOptions)
    ReadingOptions.parse(overrides)
    if not dataset.originals:
        raise InputError("This dataset was saved from a result, so it has no file to read again.")
    items.cancel_work_on(dataset)
    return submit(_reading(caller, dataset, overrides))


def _reading(caller: Caller, dataset: Dataset, overrides: dict[str, Any]) -> ReadTask:
    job = new_job(caller, Job.Action.READ, workspace_id=dataset.workspace_id, dataset=dataset, arguments=overrides)
    return ReadTask(job)


def save_table(caller: Caller, answer: Answer, table_name: str, data: Any) -> Dataset:
    if answer.served is None:
        raise Http404("There is no result yet.")
    frame = answer.served.frame(table_name)
    source = (answer.subject.model or answer.subject.dataset) if isinstance(answer.subject, Job) else answer.subject
    default_name = f"{answer.served.report.tables[table_name].title} ({source})"
    placement = Placement.parse(data)
    workspace = workspace_for(caller, placement.get("workspace"))
    content = _stored(table_from_frame(frame))
    checksum = _checksum([files.local_path(content["table_key"])], {})
    name = placement.get("name") or default_name[:NAME_LENGTH]
    return Dataset.objects.create(workspace=workspace, created_by=caller.user, name=name, checksum=checksum, **content)
