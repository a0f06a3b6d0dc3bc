"""What a request says beyond a kind's own options, and the ids in it, checked as strictly as ids in a URL."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import Http404
from django.utils.datastructures import MultiValueDict
from rest_framework import serializers

from models_app.compute.errors import InputError, quoted
from models_app.kinds.options import Label, Options
from models_app.models import Caller, Dataset, Job, Role, Workspace
from models_app.models.base import NAME_LENGTH
from models_app.services import files, teams
from models_app.services.limits import MODEL_UPLOAD_BYTES


class Placement(Options):
    name = serializers.CharField(required=False, max_length=NAME_LENGTH, label="Name")
    workspace = serializers.UUIDField(required=False, help_text="By default, your own.")


class WhichVersion(Options):
    version = Label(required=False, max_length=50, help_text="A number or an alias. By default, the latest.")


class BaseVersion(Options):
    base_version = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=2**31 - 1,
        help_text="The version that you last saw. The answer is 409 if there is a later one.",
    )


class ChangeOfVersion(WhichVersion, BaseVersion):
    pass


def split(data: Any, outer: type[Options], inner: type[Options]) -> tuple[dict[str, Any], dict[str, Any]]:
    """`outer`'s options, validated, and all the rest as they were given."""
    if isinstance(data, MultiValueDict):
        data = inner.shared().from_form(data)
    if not isinstance(data, dict):
        raise InputError("Send the options as a JSON object.")
    own = {key: value for key, value in data.items() if key in outer.shared().fields}
    rest = {key: value for key, value in data.items() if key not in own}
    return outer.parse(own) if own else {}, rest


def workspace_for(caller: Caller, named: object = None) -> Workspace:
    """The workspace in which the caller may put something new."""
    try:
        return Workspace.objects.fetch(
            caller, named or caller.only_workspace or teams.home_of(caller.user).pk, Role.EDITOR
        )
    except Http404 as missing:
        raise InputError(str(missing), "workspace") from None


def dataset_named(caller: Caller, named: object) -> Dataset:
    try:
        dataset: Dataset = Dataset.objects.kept().fetch(caller, named)
    except Http404 as missing:
        raise InputError(f"{missing} It may be in the bin, or in a workspace that is not yours.", "dataset") from None
    if not dataset.has_content:
        raise InputError(f"The dataset {quoted(dataset.name)} is not ready: it is {dataset.status}.", "dataset")
    return dataset


def new_job(caller: Caller, action: Job.Action, **fields: Any) -> Job:
    return Job(created_by=caller.user, only_workspace=caller.only_workspace, action=action, **fields)


def attach(job: Job, given: dict[str, Any], options: type[Options]) -> None:
    """Gives the job its arguments, with the dataset that they name and the file that came with them."""
    declared, job.arguments = options.shared().fields, dict(given)
    if "dataset" in declared and given.get("dataset") is not None:
        job.dataset = dataset_named(job.caller, str(given["dataset"]))
    if "file" in declared and isinstance(given.get("file"), UploadedFile):
        MODEL_UPLOAD_BYTES.check(given["file"].size, "The file")
        job.upload = files.store_upload(job.arguments.pop("file"))
