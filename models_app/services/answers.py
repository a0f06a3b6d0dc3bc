"""What there is to say about a dataset, a model or a job just now, for either door to render."""

from dataclasses import dataclass

from models_app.models import Dataset, Job, SavedModel, ShareLink, Version
from models_app.services import versions
from models_app.services.reports import Served, open_report
from models_app.services.tasks import Task


@dataclass(frozen=True)
class Answer:
    """
    subject: what the answer's `url` leads to. A small answer that was not stored has none.
    job: the work that the subject is waiting for, or that failed.
    """

    subject: Dataset | SavedModel | Job | ShareLink | None
    served: Served | None = None
    version: Version | None = None
    job: Job | None = None

    @property
    def status(self) -> str:
        return self.job.status if self.job else "ready" if self.served else "failed"

    @property
    def is_pending(self) -> bool:
        return self.job is not None and not self.job.ended

    def part_url(self, group: str, name: str) -> str | None:
        """The API path of a table or figure, which stays with this version when the model moves on."""
        if self.subject is None:
            return None
        pinned = f"?version={self.version.number}" if self.version and isinstance(self.subject, SavedModel) else ""
        return f"{self.subject.api_path}{group}/{name}/{pinned}"


def of_dataset(dataset: Dataset) -> Answer:
    if dataset.status == "ready":
        return Answer(dataset, open_report(dataset.report_key))
    return Answer(dataset, job=dataset.job)


def of_model(model: SavedModel, version: Version | None = None) -> Answer:
    version = version or model.current
    return Answer(model, open_report(version.report_key), version) if version else Answer(model, job=model.job)


def of_named_version(model: SavedModel, wanted: str | None) -> Answer:
    """By number or alias. With neither, the model as it stands, fitted yet or not."""
    return of_model(model, versions.find(model, wanted) if wanted else None)


def of_link(link: ShareLink) -> Answer:
    assert link.model.current
    served = open_report(link.model.current.report_key)
    return Answer(link, served if link.shows_rows else served.for_visitors(), link.model.current)


def of_job(job: Job) -> Answer:
    if job.status != Job.Status.READY:
        return Answer(job, version=job.version if job.only_reads else None, job=job)
    if job.made:
        return of_model(job.made.model, job.made)
    if job.action == Job.Action.READ and job.dataset_id:
        return of_dataset(Dataset.objects.get(pk=job.dataset_id))
    return Answer(job, open_report(job.report_key), job.version)


def of_task(task: Task) -> Answer:
    if task.served:
        return Answer(None, task.served, task.job.version)
    if task.job.status != Job.Status.READY and task.item and not task.item.has_content:
        return Answer(task.item, job=task.job)
    return of_job(task.job)
