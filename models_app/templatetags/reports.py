"""Draws the parts of the `answer` in the context."""

import html
from datetime import datetime
from typing import Any

import polars as pl
from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from models_app import wording
from models_app.report import to_json
from models_app.services.answers import Answer
from models_app.views.snippets import Call

register = template.Library()
register.filter("number", lambda value: wording.number(value) if isinstance(value, int | float) else "–")
register.filter("percent", lambda value: wording.percent(value) if isinstance(value, int | float) else "–")
register.filter("json", lambda value: to_json(value).decode())

_ROWS_A_PAGE = 25
_MOST_ROWS_UNPAGED = 200
_MOST_COLUMNS = 60
_MOST_CHARACTERS = 160
_LONGEST_UNWRAPPED = 36
_LONGEST_CALL = 20_000
_PERCENTAGES = {
    "probability",
    "share",
    "share_of_data",
    "worst_probability",
    "other_groups",
    "accuracy",
    "baseline_accuracy",
    "balanced_accuracy",
    "confidence",
    "precision",
    "recall",
    "f1",
    "span_f1",
    "crf_f1",
    "hmm_f1",
    "behind",
    "margin",
    "removal_effect",
}


@register.filter
def json_in_script(value: Any) -> SafeString:
    """For a `<script type="application/json">`, which no text in it can close."""
    text = (value if isinstance(value, bytes) else to_json(value)).decode()
    return mark_safe(text.replace("<", "\\u003c"))


@register.filter
def shown(value: Any, name: str = "") -> str:
    """A cell or a key figure, as the column or key `name` suggests."""
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case float() if name in _PERCENTAGES:
            return wording.percent(value)
        case int() if name in ("row", "step", "id", "year", "seed"):
            return str(value)
        case int() | float():
            return wording.number(value)
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    text = ", ".join(map(str, value[:50])) if isinstance(value, list) else str(value)
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


@register.filter
def with_code(text: str) -> SafeString:
    """Our own help text, in which `backticks` mark code."""
    pieces = escape(text).split("`")
    return mark_safe("".join(f"<code>{piece}</code>" if index % 2 else piece for index, piece in enumerate(pieces)))


def _include(context: template.Context, name: str, /, **values: Any) -> SafeString:
    assert context.template
    with context.push(values):
        return context.template.engine.get_template(f"partials/{name}.html").render(context)


@register.simple_tag(takes_context=True)
def key_figures(context: template.Context) -> SafeString:
    report = context["report"]
    values = [(label, report.summary[key], key) for key, label in report.key_figures.items() if key in report.summary]
    figures = [(label, shown(len(value) if isinstance(value, list) else value, key)) for label, value, key in values]
    return _include(context, "key_figures", figures=figures)


@register.simple_tag(takes_context=True)
def chart(context: template.Context, name: str, wide: bool = False) -> SafeString:
    """Nothing, where the report has no such figure."""
    answer: Answer = context["answer"]
    if not answer.served or name not in answer.served.report.figures:
        return SafeString()
    context["shown"].add(("figures", name))
    url = None if context.get("offline") else answer.part_url("figures", name)
    figure = None if url else answer.served.figure_json(name)
    return _include(
        context, "chart", chart=answer.served.report.figures[name], name=name, url=url, figure=figure, wide=wide
    )


@register.simple_tag(takes_context=True)
def table(context: template.Context, name: str, offset: int = 0) -> SafeString:
    """Nothing, where the report has no such table."""
    answer: Answer = context["answer"]
    if not answer.served or name not in answer.served.report.tables:
        return SafeString()
    context["shown"].add(("tables", name))
    url = None if context.get("offline") else answer.part_url("tables", name)
    size, count = _ROWS_A_PAGE if url else _MOST_ROWS_UNPAGED, answer.served.counts[name]
    frame = answer.served.rows(name, offset, size)
    pinned = f"?version={answer.version.number}&" if answer.version else "?"
    return _include(
        context,
        "table",
        name=name,
        sheet=answer.served.report.tables[name],
        grid=_grid(frame),
        hidden_columns=max(0, frame.width - _MOST_COLUMNS),
        count=count,
        first=offset + 1,
        last=offset + frame.height,
        url=url,
        csv_url=url and f"{url}{'&' if '?' in url else '?'}format=csv",
        dataset_url=url and url.replace(f"/tables/{name}/", f"/tables/{name}/dataset/"),
        page_url=url and answer.subject and f"{answer.subject.get_absolute_url()}rows/{name}/{pinned}offset=",
        previous=max(0, offset - size),
    )


def _grid(frame: pl.DataFrame) -> SafeString:
    """Built here, since a template takes some twenty times as long over the cells."""
    columns = frame.get_columns()[:_MOST_COLUMNS]
    has_interval = {"probability", "low", "high"} <= set(frame.columns)
    head, cells = [], []
    for column in columns:
        name = "probability" if has_interval and column.name in ("low", "high") else column.name
        texts = [shown(value, name) for value in column.to_list()]
        is_long = max(map(len, texts), default=0) > _LONGEST_UNWRAPPED
        style = ' class="number"' if column.dtype.is_numeric() else ' class="long"' if is_long else ""
        head.append(f'<th scope="col"{style}>{escape(column.name)}</th>')
        cells.append([f"<td{style}>{html.escape(text)}</td>" for text in texts])
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    return mark_safe(f"<table><thead><tr>{''.join(head)}</tr></thead><tbody>{body}</tbody></table>")


def _rest(context: template.Context, group: str) -> list[str]:
    return [name for name in getattr(context["report"], group) if (group, name) not in context["shown"]]


@register.simple_tag(takes_context=True)
def charts(context: template.Context) -> SafeString:
    """All that the page has not yet shown."""
    return mark_safe("".join(chart(context, name) for name in _rest(context, "figures")))


@register.simple_tag(takes_context=True)
def tables(context: template.Context) -> SafeString:
    """All that the page has not yet shown."""
    return mark_safe("".join(table(context, name) for name in _rest(context, "tables")))


@register.simple_tag(takes_context=True)
def api_call(context: template.Context, path: str | None, body: dict[str, Any] | None = None) -> SafeString:
    if not path or context.get("is_preview") or len(to_json(body)) > _LONGEST_CALL:
        return SafeString()
    call = Call(context["request"].build_absolute_uri(path), body, needs_token=not context.get("visitor"))
    return _include(context, "api_call", call=call)


@register.simple_tag(takes_context=True)
def optional_include(context: template.Context, name: str) -> SafeString:
    assert context.template
    try:
        return context.template.engine.get_template(name).render(context)
    except template.TemplateDoesNotExist:
        return SafeString()
