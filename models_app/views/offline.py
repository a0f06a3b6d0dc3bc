"""A model's page as one HTML file that needs no server."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from models_app.models import SavedModel, Version
from models_app.services import answers
from models_app.views.reports import report_context

_ASSETS = {"styles": "css/site.css", "plotly": "plotly/plotly.min.js", "charts": "js/charts.js"}


def offline_report(model: SavedModel, version: Version) -> str:
    assets = {name: Path(str(finders.find(path))).read_text("utf-8") for name, path in _ASSETS.items()}
    context = {**report_context(answers.of_model(model, version)), "model": model, "offline": True, "assets": assets}
    return render_to_string("models/offline.html", context)
