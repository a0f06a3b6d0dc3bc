"""What datasets and models have in common: their details, and the bin."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet, Value
from django.utils import timezone
from rest_framework import serializers

from models_app.compute.errors import listed
from models_app.kinds.options import Label, LabelsField
from models_app.models import Caller, Dataset, Job, Role, SavedModel
from models_app.models.base import NAME_LENGTH, Items
from models_app.services import jobs, versions
from models_app.services.arguments import BaseVersion
from models_app.services.errors import Conflict
from models_app.wording import counted


class Details(BaseVersion):
    name = serializers.CharField(required=False, max_length=NAME_LENGTH, label="Name")
    description = serializers.CharField(
        required=False, allow_blank=True, max_length=10_000, label="Description", style={"widget": "prose"}
    )
    tags = LabelsField(child=Label(max_length=50), max_length=50, label="Tags")
    base_revision = serializers.IntegerField(
        required=False, help_text="The `revision` that you last saw. The answer is 409 if there is a later one."
    )


@transaction.atomic
def edit(item: Dataset | SavedModel, data: Any) -> None:
    details = Details.parse(data)
    item = type(item).objects.select_for_update().get(pk=item.pk)
    base_version = details.pop("base_version", None)
    if isinstance(item, SavedModel):
        versions.latest_number(item, base_version)
    if details.pop("base_revision", item.revision) != item.revision:
        raise Conflict("Someone else has just changed these details. Reload to see theirs, then make your change.")
    for name, value in details.items():
        setattr(item, name, list(dict.fromkeys(value)) if name == "tags" else value)
    item.revision += 1
    item.updated = timezone.now()
    item.save()


def models_using(dataset: Dataset) -> Items:
    uses = Q(pk__in=dataset.versions.values("model")) | Q(current=None, job__dataset=dataset)
    return SavedModel.objects.kept().filter(uses)


def refuse_if_used(caller: Caller, dataset: Dataset) -> None:
    if count := models_using(dataset).count():
        names = listed(models_using(dataset).visible_to(caller).values_list("name", flat=True))
        raise Conflict(
            f"{counted(count, 'model')} came from it{f', such as {names}' if names else ''}. They will still answer, "
            "but cannot be refitted on it. Add ?confirm=true to delete it."
        )


@transaction.atomic
def move_to_bin(item: Dataset | SavedModel) -> None:
    """A model holds all that it needs, so none stops working when its dataset goes."""
    type(item).objects.filter(pk=item.pk).update(deleted=timezone.now())
    if isinstance(item, Dataset):
        cancel_work_on(item)
    else:
        jobs.cancel(item.jobs.all())


def cancel_work_on(item: Dataset | SavedModel) -> None:
    jobs.cancel(
        item.jobs.filter(action=Job.Action.READ)
        if isinstance(item, Dataset)
        else Job.objects.writing().filter(model=item)
    )


def take_from_bin(item: Dataset | SavedModel) -> None:
    item.deleted = None
    item.save(update_fields=["deleted"])


@transaction.atomic
def delete_for_good(item: Dataset | SavedModel) -> None:
    """Its files go at the next sweep, unless a copy shares them."""
    if isinstance(item, Dataset):
        jobs.cancel(item.jobs.all(), "It was cancelled, because its dataset was deleted.")
        item.jobs.filter(status=Job.Status.READY).delete()
    item.delete()


def find_in_bin(caller: Caller, pk: UUID) -> Dataset | SavedModel:
    is_dataset = Dataset.objects.filter(pk=pk).exists()
    item: Dataset | SavedModel = (Dataset if is_dataset else SavedModel).objects.binned().fetch(caller, pk, Role.EDITOR)
    return item


def bin_of(caller: Caller, **filters: Any) -> QuerySet[Any]:
    """Datasets and models together, the latest deleted first."""
    shown = ("id", "name", "deleted", "workspace", "kind")
    datasets = Dataset.objects.binned().visible_to(caller).filter(**filters).annotate(kind=Value("datasets"))
    models = SavedModel.objects.binned().visible_to(caller).filter(**filters)
    return models.values(*shown).union(datasets.values(*shown)).order_by("-deleted")
