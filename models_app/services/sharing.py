"""Links that show one model to anyone who has them."""

import secrets
import time
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404
from django.utils import timezone
from rest_framework import serializers

from models_app.kinds.contract import Question
from models_app.kinds.options import Options
from models_app.models import Caller, Role, SavedModel, ShareLink
from models_app.services import versions
from models_app.services.errors import Busy
from models_app.services.limits import LINK_RATE


class LinkOptions(Options):
    days = serializers.IntegerField(
        required=False, min_value=1, max_value=3650, label="Expires after (days)", help_text="Leave blank for never."
    )
    shows_rows = serializers.BooleanField(
        default=False,
        label="Also show the rows that it was fitted on",
        help_text="Assignments, neighbours, decoded paths, scatterplots and the like. Otherwise only the model shows.",
    )


def create_link(caller: Caller, model: SavedModel, data: Any) -> ShareLink:
    options = LinkOptions.parse(data)
    versions.find(model)
    if options["shows_rows"] and model.role != Role.OWNER and model.created_by_id != caller.user.pk:
        raise PermissionDenied("Only the model's author or an owner of the workspace can share its rows.")
    expires = timezone.now() + timedelta(days=options["days"]) if "days" in options else None
    token = secrets.token_urlsafe(24)
    return model.links.create(created_by=caller.user, token=token, shows_rows=options["shows_rows"], expires=expires)


def links_of(model: SavedModel) -> Any:
    return ShareLink.objects.live().filter(model=model).select_related("created_by").order_by("-created")


def revoke_link(model: SavedModel, link_id: UUID) -> None:
    if not model.links.filter(pk=link_id).delete()[0]:
        raise Http404("There is no such link.")


def find_link(token: str) -> ShareLink:
    found = ShareLink.objects.live().select_related("model__current").defer("model__current__options")
    if link := found.filter(token=token).first():
        return link
    raise Http404("This link has expired or was revoked. Ask whoever sent it for a new one.")


def questions_for(link: ShareLink) -> list[Question[Any]]:
    operations = link.model.spec.operations
    return [each for each in operations if isinstance(each, Question) and (each.public or link.shows_rows)]


def question_named(link: ShareLink, name: str) -> Question[Any]:
    if question := next((each for each in questions_for(link) if each.name == name), None):
        return question
    raise Http404("This link offers no such question.")


def admit(link: ShareLink, name: str) -> Question[Any]:
    """The question, if the link offers it and is within its rate."""
    question = question_named(link, name)
    key = f"link/{link.pk}/{int(time.time() // 60)}"
    with transaction.atomic():
        ShareLink.objects.select_for_update().filter(pk=link.pk).exists()
        asked = cache.get(key, 0)
        if asked >= LINK_RATE.most:
            raise Busy(f"This link answers {LINK_RATE.most} questions a minute. Try again shortly.")
        cache.set(key, asked + 1, 120)
    return question
