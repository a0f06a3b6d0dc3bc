"""Which columns hold what, and the three ways in which a table can hold sequences."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from models_app.compute.errors import InputError, listed, quoted
from models_app.intake.lines import are_ids
from models_app.intake.table import Table

_PLACES = ("value", "first_step", "last_step", "split")
_COMPANIONS = ("group", "time", "weight", "label")


@dataclass(frozen=True)
class Roles:
    """The options that say how to read sequences, under their names in the API.

    `first_step` means a sequence a row, `split` a sequence a cell, and neither an observation a row.
    """

    value: tuple[str, ...] = ()
    first_step: str | None = None
    last_step: str | None = None
    split: str | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    label: str | None = None
    step: str = "auto"
    ends: str = "auto"
    collapse: bool = False
    idle: float | None = None
    where: dict[str, Any] = field(default_factory=dict)
    recode: dict[str, Any] = field(default_factory=dict)

    def with_options(self, options: Mapping[str, Any]) -> "Roles":
        given = {each.name: options[each.name] for each in fields(self) if options.get(each.name) not in (None, [])}
        if "value" in given:
            given["value"] = (given["value"],) if isinstance(given["value"], str) else tuple(given["value"])
        return replace(self, **given)

    @property
    def row_per_step(self) -> bool:
        return not (self.first_step or self.split)

    def step_columns(self, table: Table) -> list[str]:
        """The columns that hold the observations."""
        if not (self.first_step and self.last_step):
            return [table.column(name, "value").name for name in self.value]
        first = table.names.index(table.column(self.first_step, "first_step").name)
        last = table.names.index(table.column(self.last_step, "last_step").name)
        if last < first:
            raise InputError(f"{quoted(self.last_step)} comes before {quoted(self.first_step)}.", "last_step")
        return table.names[first : last + 1]


def settle_roles(table: Table, options: Mapping[str, Any], fitted: Roles | None = None) -> Roles:
    """The options first, then what a model was `fitted` with where this table has it, then what the format implies."""
    roles = Roles() if fitted is None else _surviving(fitted, table, options)
    roles = roles.with_options(options)
    if not roles.first_step and not roles.last_step:
        implied = {role: name for role, name in _implied(table).items() if not getattr(roles, role)}
        if roles.value and not _is_implied_value(table, roles.value[0]):
            implied = {role: name for role, name in implied.items() if role not in _PLACES and table.roles}
        roles = roles.with_options(implied)
    _check(table, roles)
    return roles


def _surviving(fitted: Roles, table: Table, options: Mapping[str, Any]) -> Roles:
    lost: dict[str, Any] = {role: None for role in _COMPANIONS if not table.has(getattr(fitted, role) or "")}
    places = [name for name in (*fitted.value, fitted.first_step, fitted.last_step) if name]
    moved = options.get("value") or options.get("first_step") or not all(map(table.has, places))
    if moved or "split" in table.roles or (fitted.first_step and not table.has_header):
        lost |= {"value": (), "first_step": None, "last_step": None, "split": None}
    if len(fitted.value) == 1 and options.get("value") in (fitted.value[0], list(fitted.value)):
        lost["split"] = fitted.split
    for role in ("group", "time"):
        name = getattr(fitted, role)
        # Without it, other people's rows would be joined or taken out of order.
        if name and role in lost and not moved and not options.get(role) and _may_be_renamed(table, fitted):
            raise InputError(
                f"The model was fitted with {quoted(name)} as `{role}`, and this data has no such column. "
                f"Choose one from {listed(table.names)}, or give `value` alone to read it without.",
                role,
            )
    return replace(fitted, **lost)


def _may_be_renamed(table: Table, fitted: Roles) -> bool:
    used = {table.column(name).name for name in (*fitted.value, fitted.group, fitted.time) if name and table.has(name)}
    others = [column for column in table.columns if column.name not in used]
    return fitted.row_per_step and not table.roles and any(each.is_id or each.type == "time" for each in others)


def _implied(table: Table) -> dict[str, str]:
    if not table.has_header and "value" not in table.roles and len(table.names) > 1:
        steps = [name for name in table.names if name != table.roles.get("group")]
        named = {"group": steps.pop(0)} if len(steps) > 2 and _starts_with_ids(table, steps) else {}
        is_log = any(table.column(name).type == "time" for name in steps)
        return {} if is_log else named | {"first_step": steps[0], "last_step": steps[-1]}
    return table.roles or ({"value": table.names[0]} if len(table.names) == 1 else {})


def _starts_with_ids(table: Table, names: list[str]) -> bool:
    first = table.column(names[0])
    if table.rows < 2 or first.distinct < 0.9 * table.rows or (first.type == "number" and not first.whole):
        return False
    firsts, *others = (table.text(name).head(200).drop_nulls().to_list() for name in names[:20])
    return are_ids(firsts, [step for column in others for step in column])


def _is_implied_value(table: Table, name: str) -> bool:
    return table.column(name, "value").name == table.roles.get("value")


def _check(table: Table, roles: Roles) -> None:
    if bool(roles.first_step) != bool(roles.last_step):
        missing = "last_step" if roles.first_step else "first_step"
        raise InputError("Choose both the first and the last step's column.", missing)
    if roles.first_step and (roles.value or roles.split):
        raise InputError("Give either `value`, or `first_step` and `last_step`, but not both.", "value")
    if not roles.first_step and not roles.value:
        raise InputError(f"Choose the column that holds the observations, from {listed(table.names, 40)}.", "value")
    if roles.split and len(roles.value) > 1:
        raise InputError("Only one column can be split into steps.", "value")
    if roles.time and not roles.row_per_step:
        raise InputError("A time column applies only where each row is one observation.", "time")
    if roles.label and roles.first_step:
        raise InputError("Labels need one observation a row, or a cell that splits into as many.", "label")
    if not roles.time and (roles.idle or roles.step not in ("auto", "event")):
        raise InputError("This needs a time column.", "idle" if roles.idle else "step")
    steps = set(roles.step_columns(table))
    for role in _COMPANIONS:
        if (name := getattr(roles, role)) and table.column(name, role).name in steps and role != "label":
            raise InputError(f"{quoted(name)} holds the observations, so it cannot be the `{role}` too.", role)
