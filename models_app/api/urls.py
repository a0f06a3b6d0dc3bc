from django.urls import path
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
_router = SimpleRouter(use_regex_path=False)
for _prefix, _routes in _ROUTES.items():
    _router.register(_prefix, _routes, basename=_prefix)

urlpatterns = [
    path("me/", me, name="me"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
    *_router.urls,
]
