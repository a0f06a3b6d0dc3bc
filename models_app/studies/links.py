"""Links that open a form filled in."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from models_app.report import to_json


def form_query(options: Mapping[str, Any]) -> str:
    given = {name: value for name, value in options.items() if value not in (None, [], {})}
    return urlencode(
        {name: to_json(value) if isinstance(value, dict) else value for name, value in given.items()}, True
    )


def fit_link(name: str, kind: str, options: Mapping[str, Any]) -> dict[str, str]:
    """One of the `links` on a study's page."""
    return {"label": f"Fit: {name}", "url": f"/new/{kind}/?{form_query(options)}"}
