"""Rock-paper-scissors. The browser holds the game, and nothing is stored until it is saved as a model."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from models_app.kinds.hmms import game
from models_app.report import to_json
from models_app.views.context import writable_workspace
from models_app.views.reports import sent_data


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    context = {"throws": game.THROWS, "windows": game.WINDOWS, "most_rounds": game.MOST_ROUNDS}
    return render(request, "kinds/hmms/game.html", context | {"workspace": writable_workspace(request)})


@require_POST
def next_throw(request: HttpRequest) -> HttpResponse:
    options = game.GameOptions(data=sent_data(request))
    options.is_valid(raise_exception=True)
    return HttpResponse(to_json(game.plan(options.validated_data)), content_type="application/json")
