from django.urls import path

from models_app.views import asking, datasets, fitting, game, home, models, screensaver, shared, signup, status, teams

urlpatterns = [
    path("", home.home, name="home"),
    path("healthz", status.health, name="health"),
    path("examples/", home.gallery, name="examples"),
    path("examples/<slug:slug>/", home.open_example, name="example"),
    path("screensaver/", screensaver.screensaver, name="screensaver"),
    path("play/", game.page, name="game"),
    path("play/next/", game.next_throw, name="game-next"),
    path("bin/", home.bin_page, name="bin"),
    path("datasets/", home.datasets, name="datasets"),
    path("datasets/upload/", datasets.upload, name="upload"),
    path("datasets/<uuid:pk>/", datasets.detail, name="dataset"),
    path("datasets/<uuid:pk>/studies/<slug:name>/", datasets.study, name="study"),
    path("new/<slug:slug>/", fitting.new, name="new"),
    path("new/<slug:slug>/preview/", fitting.preview, name="preview-fit"),
    path("models/<uuid:pk>/", models.overview, name="model"),
    path("models/<uuid:pk>/ask/<slug:name>/", asking.ask, name="ask"),
    path("models/<uuid:pk>/edit/", fitting.edit, name="edit"),
    path("models/<uuid:pk>/tables/", models.tables, name="tables"),
    path("models/<uuid:pk>/versions/", models.history, name="versions"),
    path("models/<uuid:pk>/compare/", models.compare, name="compare"),
    path("models/<uuid:pk>/sharing/", models.share, name="sharing"),
    path("models/<uuid:pk>/settings/", models.settings, name="settings"),
    path("models/<uuid:pk>/preview/", shared.preview, name="preview"),
    path("models/<uuid:pk>/preview/ask/<slug:name>/", shared.ask_in_preview, name="preview-ask"),
    path("jobs/<uuid:pk>/", asking.job_page, name="job"),
    path("shared/<slug:token>/", shared.page, name="shared"),
    path("shared/<slug:token>/ask/<slug:name>/", shared.ask, name="shared-ask"),
    path("shared/<slug:token>/rows/<slug:name>/", shared.rows, name="shared-rows"),
    path("workspaces/<uuid:pk>/", teams.switch, name="switch"),
    path("team/", teams.team, name="team"),
    path("tokens/", teams.tokens, name="tokens"),
    path("welcome/<slug:secret>/", signup.welcome, name="welcome"),
    path("join/<slug:secret>/", signup.join, name="join"),
]
for _group in ("datasets", "models", "jobs"):
    urlpatterns += [
        path(f"{_group}/<uuid:pk>/progress/", asking.progress, {"group": _group}, name=f"{_group}-progress"),
        path(f"{_group}/<uuid:pk>/rows/<slug:name>/", asking.rows, {"group": _group}, name=f"{_group}-rows"),
    ]
