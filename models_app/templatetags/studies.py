"""Links from a model to a study of its dataset."""

from typing import Any

from django import template
from django.urls import reverse

from models_app.models import Version
from models_app.studies.links import form_query
from models_app.studies.registry import STUDIES

register = template.Library()


@register.simple_tag
def study_url(version: Version, name: str, **settings: Any) -> str:
    """The study's form, filled in with `settings` and with the options of the version's fit that it shares."""
    shared = STUDIES[name].options.shared().fields.keys() - {"dataset"}
    values = {key: value for key, value in (version.options | settings).items() if key in shared}
    return f"{reverse('study', args=[version.dataset_id, name])}?{form_query(values)}"
