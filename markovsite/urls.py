from django.urls import include, path

from models_app.views.admin import site as admin_site

urlpatterns = [
    path("", include("models_app.views.urls")),
    path("api/v1/", include("models_app.api.urls")),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin_site.urls),
]

handler404 = "models_app.views.status.not_found"
handler500 = "models_app.views.status.server_error"
