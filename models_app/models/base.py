"""What the stored things have in common."""

import uuid
from typing import Any

import orjson
from django.conf import settings
from django.db import models
from django.utils import timezone

from models_app.models.access import Guarded
from models_app.report import to_json

NAME_LENGTH = 200


class OrderedJsonField(models.Field):
    """JSON kept as text. PostgreSQL's jsonb would reorder a matrix's states, and refuses some characters."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *context: Any) -> Any:
        return None if value is None else orjson.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else to_json(value).decode()

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)


class Record(models.Model):
    """Has an id that cannot be guessed, and says who made it and when."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created = models.DateTimeField(default=timezone.now)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    class Meta:
        abstract = True


class Items(Guarded):
    def kept(self) -> "Items":
        return self.filter(deleted=None)

    def binned(self) -> "Items":
        return self.exclude(deleted=None)

    def matching(self, search: str) -> "Items":
        return self.filter(
            *(models.Q(search_text__contains=word) for word in search.replace("\0", "").casefold().split()[:20])
        )

    def tagged(self, tag: str) -> "Items":
        return self.filter(search_text__contains=f"\n#{tag}#".casefold())


class Item(Record):
    """A dataset or a model: it has a name, is found by search, and goes to the bin when deleted."""

    workspace = models.ForeignKey("Workspace", models.CASCADE, related_name="+")
    name = models.CharField(max_length=NAME_LENGTH)
    description = models.TextField(blank=True)
    tags = OrderedJsonField(default=list)
    # Folded here, since SQLite ignores case only in ASCII.
    search_text = models.TextField(editable=False)
    # Counts the edits of name, description and tags, so that a stale one can be refused.
    revision = models.PositiveIntegerField(default=1)
    updated = models.DateTimeField(default=timezone.now)
    deleted = models.DateTimeField(null=True)
    # The job that is to give it its content, or that failed to.
    job = models.ForeignKey("Job", models.SET_NULL, null=True, related_name="+")

    objects = Items.as_manager()
    role: str

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        self.search_text = "\n".join([self.name, self.description, *(f"#{tag}#" for tag in self.tags)]).casefold()
        super().save(**options)

    @property
    def has_content(self) -> bool:
        raise NotImplementedError

    @property
    def status(self) -> str:
        if self.job and not self.job.ended:
            return self.job.status
        return "ready" if self.has_content else self.job.status if self.job else "failed"
