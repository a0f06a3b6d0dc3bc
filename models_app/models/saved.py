"""Saved models, their history, and the links that share them."""

from typing import Any

from django.db import models
from django.utils import timezone

from models_app.kinds.contract import Kind
from models_app.models.base import NAME_LENGTH, Item, Items, OrderedJsonField, Record
from models_app.studies.registry import KINDS


class SavedModels(Items):
    def with_current(self) -> Items:
        """Those not in the bin, newest first, with all that a list or an answer shows of each."""
        related = (
            self.kept()
            .select_related("current", "job")
            .defer("current__options", "current__addition", "job__arguments")
        )
        return related.order_by("-updated")


class SavedModel(Item):
    kind = models.CharField(max_length=30)
    current = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")

    objects = SavedModels.as_manager()  # type: ignore[misc]

    class Meta:
        verbose_name = "model"
        indexes = [models.Index(fields=["workspace", "-updated"])]

    def get_absolute_url(self) -> str:
        return f"/models/{self.pk}/"

    @property
    def api_path(self) -> str:
        return f"/api/v1/{self.kind}/{self.pk}/"

    @property
    def spec(self) -> Kind[Any]:
        return KINDS[self.kind]

    @property
    def has_content(self) -> bool:
        return self.current_id is not None


class Version(Record):
    """One state of a model. It never changes, and so versions may share files."""

    model = models.ForeignKey(SavedModel, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    # What made it: "Fitted", "Restored version 2", or the title of an operation.
    origin = models.CharField(max_length=NAME_LENGTH)
    finding = models.TextField(blank=True)
    # The fit's options as they were given, and its uploaded file as {"name", "key"}.
    options = OrderedJsonField(default=dict)
    upload = OrderedJsonField(default=dict)
    seed = models.BigIntegerField(null=True)
    dataset = models.ForeignKey("Dataset", models.SET_NULL, null=True, related_name="versions")
    dataset_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    dataset_checksum = models.CharField(max_length=64, blank=True)
    # The number of the version whose data this one carries on, and what it added as {"operation", "arguments"}.
    grew_from = models.PositiveIntegerField(null=True)
    addition = OrderedJsonField(default=dict)
    format = models.PositiveSmallIntegerField()
    model_key = models.CharField(max_length=100)
    report_key = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint("model", "number", name="one_version_of_a_number")]

    def __str__(self) -> str:
        return f"Version {self.number}"


class AliasMove(models.Model):
    """An alias such as "production" points where its latest move put it. A move to no version removes it."""

    model = models.ForeignKey(SavedModel, models.CASCADE, related_name="alias_moves")
    name = models.CharField(max_length=50)
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey("auth.User", models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class ShareLinks(models.QuerySet["ShareLink"]):
    def live(self) -> "ShareLinks":
        unexpired = self.exclude(expires__lte=timezone.now())
        return unexpired.filter(model__deleted=None, model__current__isnull=False, created_by__is_active=True)


class ShareLink(Record):
    """Lets anyone who has it see a model's current version and ask it questions. Revoking deletes it."""

    model = models.ForeignKey(SavedModel, models.CASCADE, related_name="links")
    token = models.CharField(max_length=64, unique=True)
    shows_rows = models.BooleanField(default=False)
    expires = models.DateTimeField(null=True)

    objects = ShareLinks.as_manager()

    def get_absolute_url(self) -> str:
        return f"/shared/{self.token}/"

    @property
    def api_path(self) -> str:
        return f"/api/v1/shared/{self.token}/"
