"""What a kind of model declares. Routes, permissions, jobs, versions, sharing and the schema follow from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from models_app.kinds.options import Options
from models_app.report import Report

if TYPE_CHECKING:
    from models_app.intake.table import Table

Model = TypeVar("Model")

SOURCES = frozenset({"dataset", "file", "text", "sequences", "points"})


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    content_type: str = "application/octet-stream"


@dataclass(frozen=True)
class Inputs:
    """What a fit or an operation is handed.

    options: validated, with defaults filled in, and nothing but JSON values.
    table: the dataset that the option `dataset` names. Its columns load when they are first read.
    file: the upload that came as the option `file`.
    sees_rows: false for the visitor of a shared link, whose answer must not draw on the fitted rows.
    """

    options: dict[str, Any]
    table: Table | None = None
    file: File | None = None
    sees_rows: bool = True


@dataclass(frozen=True)
class Cost:
    """A quick guess, made before any work, that decides between answering at once, a job and a refusal."""

    seconds: float = 0.0
    bytes: float = 0.0

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.seconds + other.seconds, self.bytes + other.bytes)

    def within(self, most: Cost) -> bool:
        return self.seconds <= most.seconds and self.bytes <= most.bytes


@dataclass(frozen=True)
class Question(Generic[Model]):
    """An operation that reads a model. `public` lets the visitors of a shared link ask it."""

    name: str
    title: str
    description: str
    options: type[Options]
    estimate: Callable[[Model, Inputs], Cost]
    run: Callable[[Model, Inputs], Report]
    public: bool = False


@dataclass(frozen=True)
class Change(Generic[Model]):
    """An operation that makes a new version of a model or, with `saves_as`, a new model of the kind with that slug.

    One that `adds_data` is done again after a refit on the same data, so that what it added is not lost.
    """

    name: str
    title: str
    description: str
    options: type[Options]
    estimate: Callable[[Model, Inputs], Cost]
    run: Callable[[Model, Inputs], Any]
    saves_as: str | None = None
    adds_data: bool = False


@dataclass(frozen=True)
class Export(Generic[Model]):
    """A download in another program's format, served at `export/?to=name`."""

    name: str
    title: str
    write: Callable[[Model], File]


@dataclass(frozen=True)
class Example:
    """A model made by one click. `data` becomes a dataset to fit, and `file` the fit's upload.

    `operation` and `arguments` put `question` to the model. `question_data` becomes their dataset.
    """

    slug: str
    title: str
    description: str
    options: Mapping[str, Any]
    question: str
    operation: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    data: Callable[[], File] | None = None
    file: Callable[[], File] | None = None
    question_data: Callable[[], File] | None = None


@dataclass(frozen=True)
class Suggestion:
    """Why a kind suits a dataset, how well (0 to 1), and the options that its form starts from."""

    reason: str
    strength: float
    options: dict[str, Any]


@dataclass(frozen=True)
class Kind(Generic[Model]):
    """A kind of model.

    model: a frozen dataclass, or a union of them, which is stored field by field (see `storage.py`).
    describe: the model's report, from the model alone.
    check: raises InputError where a model's parts do not fit together. An imported file is not to be trusted, and
        kernels do not check their indices.
    warm_up: runs every kernel of the kind once on tiny input, so that no user waits for the compiler.
    held_bytes: how much memory a model has come to hold, where answering makes it grow.
    sources: the options that each bring a fit its data. A refit that names one leaves the others behind.
    editable: the options from which the edit form starts, where those of the fit will not do.
    opens: the endings of the names of files that are models of this kind, rather than datasets.
    """

    slug: str
    title: str
    description: str
    options: type[Options]
    model: Any
    estimate: Callable[[Inputs], Cost]
    fit: Callable[[Inputs], Model]
    describe: Callable[[Model], Report]
    check: Callable[[Model], None]
    warm_up: Callable[[], None]
    operations: tuple[Question[Model] | Change[Model], ...] = ()
    exports: tuple[Export[Model], ...] = ()
    examples: tuple[Example, ...] = ()
    suggest: Callable[[Table], Suggestion | None] = lambda table: None
    held_bytes: Callable[[Model], float] | None = None
    sources: frozenset[str] = SOURCES
    editable: Callable[[Model], dict[str, Any] | None] | None = None
    opens: tuple[str, ...] = ()

    def operation(self, name: str) -> Question[Model] | Change[Model] | None:
        return next((each for each in self.operations if each.name == name), None)


@dataclass(frozen=True)
class Study:
    """Work on a dataset that gives a report and no model, served at `datasets/ID/name/`.

    Its options declare `dataset`, which the route fills in.
    """

    name: str
    title: str
    description: str
    options: type[Options]
    estimate: Callable[[Inputs], Cost]
    run: Callable[[Inputs], Report]
    suggest: Callable[[Table], Suggestion | None]
