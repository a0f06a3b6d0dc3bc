"""The models that one click makes."""

from collections.abc import Callable
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import Http404

from models_app.kinds.contract import Example, File, Kind
from models_app.models import Caller, Dataset, SavedModel
from models_app.services import datasets, fitting
from models_app.studies.registry import KINDS

GALLERY: dict[str, tuple[Kind[Any], Example]] = {
    f"{kind.slug}-{example.slug}": (kind, example) for kind in KINDS.values() for example in kind.examples
}


def create(caller: Caller, slug: str, placement: dict[str, Any]) -> tuple[SavedModel, dict[str, Any]]:
    """The new model, and the arguments of the question to try on it."""
    if slug not in GALLERY:
        raise Http404("There is no such example.")
    kind, example = GALLERY[slug]
    where = {key: value for key, value in placement.items() if key == "workspace"}

    def dataset_from(make: Callable[[], File] | None) -> dict[str, str]:
        if make is None:
            return {}
        dataset = datasets.upload(caller, [_as_upload(make())], where).item
        assert isinstance(dataset, Dataset)
        return {"dataset": str(dataset.pk)}

    options = {**example.options, **dataset_from(example.data), "name": example.title, **placement}
    if example.file:
        options["file"] = _as_upload(example.file())
    model = fitting.fit(caller, kind, options).job.model
    assert model
    return model, {**example.arguments, **dataset_from(example.question_data)}


def _as_upload(file: File) -> SimpleUploadedFile:
    return SimpleUploadedFile(file.name, file.content)
