"""A model's history: adding to it, finding a version by number or alias, and moving aliases."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from rest_framework import serializers

from models_app.compute.errors import InputError, listed, quoted
from models_app.compute.parallel import meanwhile
from models_app.kinds.contract import Kind
from models_app.kinds.options import Label, Options
from models_app.models import AliasMove, Caller, SavedModel, Version
from models_app.services import memory
from models_app.services.arguments import BaseVersion
from models_app.services.errors import Conflict
from models_app.services.model_files import FORMAT, store_model
from models_app.services.reports import store_report

# How a version came to be fitted, which the versions that grow from it carry on.
PROVENANCE = ("options", "upload", "seed", "dataset_id", "dataset_name", "dataset_checksum")
CONTENT = ("finding", "format", "model_key", "report_key")


class RestoreOptions(BaseVersion):
    version = Label(max_length=50, help_text="A number or an alias.")


class AliasOptions(Options):
    alias = serializers.RegexField(
        r"^[A-Za-z][A-Za-z0-9_.-]*$",
        max_length=50,
        label="Alias",
        error_messages={"invalid": "An alias starts with a letter, and has only letters, digits, dots and dashes."},
    )
    version = Label(required=False, max_length=50, label="Version", help_text="A number or another alias.")
    remove = serializers.BooleanField(default=False, help_text="Remove the alias instead.")

    def validate(self, options: dict[str, Any]) -> dict[str, Any]:
        if options["remove"] == ("version" in options):
            raise serializers.ValidationError({"version": ["Give the version to point at, or else `remove`."]})
        return options


def store_content(kind: Kind[Any], fitted: Any) -> dict[str, Any]:
    with meanwhile(lambda: store_model(fitted)) as model_key:
        report = kind.describe(fitted)
        keys = {"report_key": store_report(report), "model_key": model_key.result()}
    return {"finding": report.finding.replace("\0", ""), "format": FORMAT, **keys}


def fields_of(version: Version, names: tuple[str, ...] = PROVENANCE + CONTENT) -> dict[str, Any]:
    return {name: getattr(version, name) for name in names}


def latest_number(model: SavedModel, base_version: int | None) -> int:
    """Locks the model until the transaction ends, and refuses a change that was made to a stale version."""
    current = SavedModel.objects.select_for_update().values_list("current", flat=True).get(pk=model.pk)
    latest = Version.objects.only("number").get(pk=current).number if current else 0
    refuse_stale(latest, base_version)
    return latest


def refuse_stale(latest: int, base_version: int | None) -> None:
    if base_version is not None and base_version != latest:
        raise Conflict(
            f"The model is now at version {latest}, and this change was made to version {base_version}. "
            "Look at the newer version, then make the change again."
        )


@transaction.atomic
def add(model: SavedModel, base_version: int | None = None, **fields: Any) -> Version:
    if model._state.adding:
        model.save()
    version = Version.objects.create(model=model, number=latest_number(model, base_version) + 1, **fields)
    SavedModel.objects.filter(pk=model.pk).update(current=version, updated=timezone.now(), job=None)
    model.current, model.job = version, None
    return version


def restore(caller: Caller, model: SavedModel, data: Any) -> Version:
    options = RestoreOptions.parse(data)
    version = find(model, options["version"])
    fields = {"origin": f"Restored version {version.number}", "grew_from": version.number, **fields_of(version)}
    return add(model, options.get("base_version"), created_by=caller.user, **fields)


def find(model: SavedModel, wanted: str | None = None, field: str = "version") -> Version:
    if model.current_id is None:
        raise Conflict(f"The model has no version yet: its fit is {model.status}.")
    if not wanted or wanted == str(_current(model).number):
        return _current(model)
    known = {} if wanted.isdecimal() else aliases(model)
    number = int(wanted) if wanted.isdecimal() and len(wanted) < 10 else known.get(wanted, 0)
    if version := model.versions.filter(number=number).defer("options").first():
        return version
    names = f", and the aliases {listed(known)}" if known else ""
    raise InputError(f"There is no version {quoted(wanted)}. There are 1 to {_current(model).number}{names}.", field)


def _current(model: SavedModel) -> Version:
    """A version never changes, so a small question need not wait for it to be read again."""
    if model.current_id and not SavedModel.current.is_cached(model):
        versions, pk = Version.objects.defer("options", "addition"), model.current_id
        model.current = memory.recall(f"version/{pk}", lambda: (versions.get(pk=pk), 0))
    assert model.current
    return model.current


def additions(version: Version) -> list[dict[str, Any]]:
    """All the data that was added on the way from its fit, oldest first."""
    rows = Version.objects.filter(model=version.model_id).values_list("number", "grew_from", "addition")
    history = {number: (grew_from, addition) for number, grew_from, addition in rows}
    found, number = [], version.number
    while number in history:
        number, addition = history.pop(number)  # type: ignore[assignment]
        found += [addition] if addition else []
    return found[::-1]


def aliases(model: SavedModel) -> dict[str, int]:
    latest = dict(model.alias_moves.order_by("id").values_list("name", "version__number"))
    return {name: number for name, number in latest.items() if number is not None}


def alias_history(model: SavedModel) -> Any:
    return model.alias_moves.select_related("created_by", "version").defer("version__options")[:1000]


def move_alias(caller: Caller, model: SavedModel, data: Any) -> None:
    options = AliasOptions.parse(data)
    version = find(model, options["version"]) if "version" in options else None
    AliasMove.objects.create(model=model, name=options["alias"], version=version, created_by=caller.user)
