from typing import Any

from django.urls import URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from models_app.api.datasets import DatasetRoutes
from models_app.api.items import BinRoutes
from models_app.api.jobs import JobRoutes
from models_app.api.models import AllModelRoutes, routes_for
from models_app.api.shared import SharedRoutes
from models_app.api.teams import TokenRoutes, WorkspaceRoutes, me
from models_app.studies.registry import KINDS

app_name = "api"

_ROUTES = {
    "datasets": DatasetRoutes,
    **{slug: routes_for(kind) for slug, kind in KINDS.items()},
    "models": AllModelRoutes,
    "jobs": JobRoutes,
    "shared": SharedRoutes,
    "bin": BinRoutes,
    "workspaces": WorkspaceRoutes,
    "tokens": TokenRoutes,
}


def _group(prefix: str, routes: Any) -> URLResolver:
    """Under its prefix, so that a request is not tried against every other kind's routes."""
    router = SimpleRouter(use_regex_path=False)
    router.register("", routes, basename=prefix)
    return path(f"{prefix}/", include(router.urls))


urlpatterns = [
    path("me/", me, name="me"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
    *(_group(prefix, routes) for prefix, routes in _ROUTES.items()),
]
