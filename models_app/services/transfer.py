"""Moving a whole model: to another workspace, or as one file to another installation (docs/model-files.md)."""

import logging
import shutil
import tempfile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import orjson
from django.conf import settings
from django.core.files import File
from django.db import transaction
from rest_framework import serializers

from models_app.compute.errors import InputError, quoted
from models_app.intake.limits import UNPACKED_BYTES, UPLOAD_BYTES
from models_app.kinds import storage
from models_app.kinds.contract import Change, Cost
from models_app.kinds.options import Options, UploadField
from models_app.models import Caller, Job, SavedModel
from models_app.models.base import NAME_LENGTH
from models_app.report import to_json
from models_app.services import files, versions
from models_app.services.arguments import Placement, new_job, workspace_for
from models_app.services.dispatch import submit
from models_app.services.errors import outage
from models_app.services.items import Details
from models_app.services.model_files import BLOCK, FORMAT, STRUCTURE
from models_app.services.tasks import Task
from models_app.studies.registry import KINDS

_MANIFEST = "manifest.json"
_EXPORTED = ("origin", "created", "options", "seed", "dataset_name", "dataset_checksum", "grew_from", "addition")
_DAMAGED = "This is not a Markovsite model file, or it is damaged. Nothing was imported."

logger = logging.getLogger(__name__)


class ImportOptions(Placement):
    file = UploadField(required=True, accept=".markov", label="Model file")


class _VersionEntry(Options):
    origin = serializers.CharField(max_length=NAME_LENGTH)
    created = serializers.DateTimeField()
    author = serializers.CharField()
    options = serializers.DictField()
    seed = serializers.IntegerField(allow_null=True, min_value=0, max_value=2**63 - 1)
    dataset_name = serializers.CharField(max_length=NAME_LENGTH, allow_blank=True)
    dataset_checksum = serializers.CharField(max_length=64, allow_blank=True)
    grew_from = serializers.IntegerField(allow_null=True, min_value=1, max_value=2**31 - 1)
    addition = serializers.DictField()
    upload_name = serializers.CharField(allow_blank=True)


@transaction.atomic
def copy(caller: Caller, model: SavedModel, data: Any) -> SavedModel:
    """With its history and aliases. Its datasets and shared links stay behind."""
    placement = Placement.parse(data)
    versions.find(model)
    twin = SavedModel(
        workspace=workspace_for(caller, placement.get("workspace")),
        created_by=caller.user,
        kind=model.kind,
        name=placement.get("name") or model.name,
        description=model.description,
        tags=model.tags,
    )
    for version in model.versions.order_by("number").iterator():
        versions.add(
            twin,
            **versions.fields_of(version),
            **versions.fields_of(version, ("origin", "created", "created_by_id", "grew_from", "addition")),
        )
    for name, number in versions.aliases(model).items():
        versions.move_alias(caller, twin, {"alias": name, "version": number})
    return twin


def export(model: SavedModel) -> IO[bytes]:
    versions.find(model)
    entries = []
    packed = tempfile.TemporaryFile(dir=settings.SCRATCH)  # noqa: SIM115 (the response closes it)
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for version in model.versions.select_related("created_by").order_by("number").iterator():
            folder = f"versions/{version.number}"
            with ZipFile(files.local_path(version.model_key)) as stored:
                for name in (STRUCTURE, BLOCK):
                    with stored.open(name) as source, archive.open(f"{folder}/{name}", "w", force_zip64=True) as target:
                        shutil.copyfileobj(source, target)
            if version.upload:
                archive.write(files.local_path(version.upload["key"]), f"{folder}/upload")
            kept = versions.fields_of(version, _EXPORTED)
            entries.append(
                {**kept, "author": version.created_by.username, "upload_name": version.upload.get("name", "")}
            )
        details = {"name": model.name, "description": model.description, "tags": model.tags}
        manifest = {
            "format": FORMAT,
            "kind": model.kind,
            **details,
            "aliases": versions.aliases(model),
            "versions": entries,
        }
        archive.writestr(_MANIFEST, to_json(manifest))
    packed.seek(0)
    return packed


class ImportTask(Task):
    def estimate(self) -> Cost:
        # Always a job, however small: a stranger's file is first opened where a crash harms nobody else.
        return Cost(seconds=1, bytes=5 * files.local_path(self.job.upload["key"]).stat().st_size)

    def compute(self) -> None:
        try:
            with ZipFile(files.local_path(self.job.upload["key"])) as archive:
                UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()), "The unpacked file")
                self._read(archive)
        except Exception as error:
            if outage(error) or isinstance(error, InputError):
                raise
            # Whatever else goes wrong in decoding a file from outside, the cause is the file.
            logger.info("Refused a model file: %s", type(error).__name__)
            raise InputError(_DAMAGED, "file") from None

    def _read(self, archive: ZipFile) -> None:
        manifest = orjson.loads(archive.read(_MANIFEST))
        if manifest["format"] > FORMAT or manifest["kind"] not in KINDS:
            raise InputError(
                f"This file holds a {quoted(manifest['kind'])} model in format {int(manifest['format'])}, "
                "which needs a newer Markovsite.",
                "file",
            )
        self.kind = KINDS[manifest["kind"]]
        self.details = Details.parse({key: manifest[key] for key in ("name", "description", "tags")})
        self.entries = [self._version(archive, number, entry) for number, entry in enumerate(manifest["versions"], 1)]
        self.aliases = dict(manifest["aliases"])
        if not self.entries:
            raise InputError(_DAMAGED, "file")

    def _version(self, archive: ZipFile, number: int, written: Any) -> dict[str, Any]:
        entry, folder = _VersionEntry.parse(written), f"versions/{number}"
        fitted = storage.decode(
            self.kind.model, archive.read(f"{folder}/{STRUCTURE}"), archive.read(f"{folder}/{BLOCK}")
        )
        self.kind.check(fitted)
        if name := entry.pop("upload_name"):
            with archive.open(f"{folder}/upload") as upload:
                entry["upload"] = files.store_upload(File(upload, name))
        if entry["addition"]:
            change = self.kind.operation(entry["addition"]["operation"])
            if not (
                isinstance(change, Change) and change.adds_data and isinstance(entry["addition"]["arguments"], dict)
            ):
                raise InputError(_DAMAGED, "file")
        author = entry.pop("author")
        if not entry["origin"].endswith(", imported"):
            entry["origin"] = f"{entry['origin']} by {author}"[: NAME_LENGTH - 20] + ", imported"
        return entry | versions.store_content(self.kind, fitted)

    def record(self) -> None:
        job = self.job
        details = self.details | job.arguments
        model = SavedModel(workspace_id=job.workspace_id, created_by=job.created_by, kind=self.kind.slug, **details)
        for entry in self.entries:
            job.made = versions.add(model, created_by=job.created_by, **entry)
        for name, number in self.aliases.items():
            versions.move_alias(job.caller, model, {"alias": name, "version": number})


def import_file(caller: Caller, data: Any) -> Task:
    options = ImportOptions.parse(data)
    workspace, upload = workspace_for(caller, options.pop("workspace", None)), options.pop("file")
    UPLOAD_BYTES.check(upload.size, "The file")
    job = new_job(caller, Job.Action.IMPORT, workspace=workspace, arguments=options, upload=files.store_upload(upload))
    return submit(ImportTask(job))
