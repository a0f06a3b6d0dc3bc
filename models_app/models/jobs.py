from typing import Self

from django.db import models

from models_app.models.access import Caller, Guarded
from models_app.models.base import OrderedJsonField, Record


class Jobs(Guarded):
    def visible_to(self, caller: Caller) -> Self:
        """A result may draw on another workspace's dataset, so it is its asker's alone, while they see both."""
        reachable = self.model._meta.get_field("workspace").related_model.objects.visible_to(caller).values("pk")
        sees_dataset = models.Q(dataset=None) | models.Q(dataset__workspace__in=reachable)
        return super().visible_to(caller).filter(sees_dataset, created_by=caller.user, model__deleted=None)

    def writing(self) -> Self:
        return self.exclude(action__in=[Job.Action.ASK, Job.Action.STUDY])

    def unfinished(self) -> Self:
        return self.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING])


class Job(Record):
    """A piece of work. It is stored only if it waits in a queue, or has a result to keep."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        READY = "ready"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Action(models.TextChoices):
        READ = "read"
        FIT = "fit"
        ASK = "ask"
        CHANGE = "change"
        STUDY = "study"
        IMPORT = "import"

    workspace = models.ForeignKey("Workspace", models.CASCADE, related_name="+")
    only_workspace = models.UUIDField(null=True)
    action = models.CharField(max_length=10, choices=Action)
    # The name of the operation or study.
    operation = models.CharField(max_length=50, blank=True)
    arguments = OrderedJsonField(default=dict)
    upload = OrderedJsonField(default=dict)
    dataset = models.ForeignKey("Dataset", models.SET_NULL, null=True, related_name="jobs")
    model = models.ForeignKey("SavedModel", models.CASCADE, null=True, related_name="jobs")
    # The version that is asked or changed, or whose added data a refit takes in.
    version = models.ForeignKey("Version", models.CASCADE, null=True, related_name="+")
    base_version = models.PositiveIntegerField(null=True)

    queue = models.CharField(max_length=10, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=32, blank=True)
    heartbeat = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    doing = models.CharField(max_length=200, blank=True)

    finished = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    error_field = models.CharField(max_length=100, blank=True)
    report_key = models.CharField(max_length=100, blank=True)
    made = models.ForeignKey("Version", models.CASCADE, null=True, related_name="+")

    objects = Jobs.as_manager()

    def __str__(self) -> str:
        return f"{self.action} {self.operation}".strip()

    def get_absolute_url(self) -> str:
        return f"/jobs/{self.pk}/"

    @property
    def api_path(self) -> str:
        return f"/api/v1/jobs/{self.pk}/"

    @property
    def ended(self) -> bool:
        return self.status not in (self.Status.QUEUED, self.Status.RUNNING)

    @property
    def only_reads(self) -> bool:
        return self.action in (self.Action.ASK, self.Action.STUDY)

    @property
    def caller(self) -> Caller:
        return Caller(self.created_by, self.only_workspace)
