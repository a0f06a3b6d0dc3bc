"""Draws the options of the `form` in the context. docs/architecture.md lists the tags and the widgets."""

from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe
from rest_framework import serializers
from rest_framework.fields import empty

from models_app.views.forms import Form

register = template.Library()

_MOST_STATES_OFFERED = 300
_WIDGETS = (
    (serializers.BooleanField, "checkbox"),
    (serializers.MultipleChoiceField, "boxes"),
    (serializers.ChoiceField, "select"),
    (serializers.IntegerField | serializers.FloatField, "number"),
    (serializers.CharField | serializers.UUIDField, "text"),
    (object, "json"),
)
# What a visitor may not send.
_MEMBERS_ONLY = ("dataset", "file")


@register.simple_tag(takes_context=True)
def field(context: template.Context, name: str, **settings: Any) -> SafeString:
    """`widget`, `label`, `help`, `placeholder`, `choices` and `initial` replace its own; `when` is as `data-when`."""
    if context.get("visitor") and name in _MEMBERS_ONLY:
        return SafeString()
    form: Form = context["form"]
    option = form.fields[name]
    widget = settings.get("widget") or option.style.get("widget") or getattr(option, "widget", None)
    widget = widget or next(each for kind, each in _WIDGETS if isinstance(option, kind))
    default = None if option.default is empty else option.get_default()
    value = form.values.get(name, settings.get("initial", default))
    about = {
        "option": option,
        "name": name,
        "id": f"{form.prefix}-{name}",
        "label": option.label,
        "help": option.help_text or "",
        "placeholder": option.style.get("placeholder", ""),
        "value": value,
        "is_blank": value is None,
        "has_default": default is not None,
        "states": form.states[:_MOST_STATES_OFFERED],
        "when": "",
        **settings,
        "choices": _pairs(settings["choices"] if "choices" in settings else _choices(form, option, widget)),
        "chosen": _chosen(form, value, widget),
    }
    assert context.template
    with context.push(about):
        return context.template.engine.get_template(f"fields/{widget}.html").render(context)


@register.simple_tag(takes_context=True)
def fields(context: template.Context, *names: str) -> SafeString:
    """These options, or with none named, all of them."""
    return mark_safe("".join(field(context, name) for name in names or context["form"].fields))


@register.inclusion_tag("fields/switch.html", takes_context=True)
def switch(context: template.Context, name: str, **labels: str) -> dict[str, Any]:
    """Tabs for `data-when`, such as a choice of source. They open at the first whose key is an option with a value."""
    values = context["form"].values
    offered = {key: label for key, label in labels.items() if not (context.get("visitor") and key in _MEMBERS_ONLY)}
    chosen = next((key for key in offered if values.get(key) not in (None, "", [], {})), next(iter(offered), ""))
    return {"name": name, "labels": offered.items(), "chosen": chosen}


def _choices(form: Form, option: Any, widget: str) -> Any:
    if widget in ("column", "columns"):
        types = getattr(option, "types", ())
        return [each.name for each in form.table.columns if not types or each.type in types] if form.table else []
    return getattr(option, "choices", ())


def _pairs(choices: Any) -> list[tuple[str, str]]:
    pairs = choices.items() if isinstance(choices, dict) else choices or ()
    return [(str(each[0]), each[1]) if isinstance(each, list | tuple) else (str(each), each) for each in pairs]


def _chosen(form: Form, value: Any, widget: str) -> list[str]:
    if value is None or isinstance(value, dict):
        return []
    names = [str(each) for each in (value if isinstance(value, list | tuple | set) else [value])]
    table = form.table if widget in ("column", "columns") else None
    return [table.column(name).name if table and table.has(name) else name for name in names]


@register.filter
def entry(mapping: Any, key: str) -> Any:
    """What an option that is a mapping holds under `key`, or nothing."""
    return mapping.get(key, "") if isinstance(mapping, dict) else ""
