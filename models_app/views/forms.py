"""What the `field` tag needs in order to draw a serializer's options."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.http import HttpRequest

from models_app.intake.table import Table
from models_app.kinds.options import Options
from models_app.models import Dataset
from models_app.views.context import caller_of

_MOST_DATASETS_OFFERED = 100


@dataclass
class Form:
    """`prefix` keeps the ids of several forms on a page apart, and `states` fills the pickers of states."""

    options: type[Options]
    values: Mapping[str, Any] = field(default_factory=dict)
    prefix: str = "id"
    table: Table | None = None
    states: Sequence[str] = ()
    datasets: Iterable[Mapping[str, Any]] = ()

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        return self.options.shared().fields


def datasets_offered(request: HttpRequest) -> Any:
    ready = Dataset.objects.kept().visible_to(caller_of(request)).exclude(table_key="")
    return ready.order_by("-updated").values("id", "name")[:_MOST_DATASETS_OFFERED]
