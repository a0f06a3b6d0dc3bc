"""A graph, or a number of balls, bouncing about the screen."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from models_app.figures.base import PALETTE
from models_app.models import SavedModel
from models_app.services import answers
from models_app.views.context import caller_of

_MOST_BALLS = 500
_MOST_GRAPHS_OFFERED = 100


def _ring(wanted: str) -> dict[str, Any]:
    """Each ball is tied to the next, and every third to one across the ring."""
    count = min(max(int(wanted[:6]), 1), _MOST_BALLS) if wanted.isdecimal() else 12
    around = [(ball, (ball + 1) % count) for ball in range(count)]
    return {"labels": [""] * count, "edges": around + [(ball, ball + count // 2) for ball in range(0, count // 2, 3)]}


def _graph(model: SavedModel) -> dict[str, Any]:
    """The whole graph where its page lists it, and otherwise the part that its page draws."""
    served = answers.of_model(model, None).served
    if served is None:
        raise Http404("This graph has not been saved yet.")
    page = served.report.page
    drawing = page["drawing"]
    nodes, edges = page.get("variables", drawing["cards"]), page.get("edges")
    drawn = [(edge["from"], edge["to"]) for edge in drawing["edges"]]
    return {"labels": [node["label"] for node in nodes], "edges": drawn if edges is None else edges}


@require_safe
def screensaver(request: HttpRequest) -> HttpResponse:
    caller, graphs = caller_of(request), SavedModel.objects.with_current().filter(kind="graphs")
    model = graphs.fetch(caller, request.GET["model"]) if request.GET.get("model") else None
    balls = _graph(model) if model else _ring(request.GET.get("balls", ""))
    offered = graphs.visible_to(caller).exclude(current=None).order_by("-updated").values("pk", "name")
    context = {"model": model, "graphs": offered[:_MOST_GRAPHS_OFFERED], "most": _MOST_BALLS}
    return render(request, "kinds/graphs/screensaver.html", {**context, "balls": {**balls, "colours": PALETTE}})
