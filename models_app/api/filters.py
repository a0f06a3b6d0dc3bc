from typing import Any

from django_filters import rest_framework as filters

from models_app.models import Job


class InWorkspace(filters.FilterSet):
    workspace = filters.UUIDFilter()


class ItemFilter(InWorkspace):
    search = filters.CharFilter(method="by_search", help_text="Words that the name, description or tags all contain.")
    tag = filters.CharFilter(method="by_tag")
    name = filters.CharFilter()
    ordering = filters.OrderingFilter(fields=["name", "created", "updated"])

    def by_search(self, items: Any, name: str, search: str) -> Any:
        return items.matching(search)

    def by_tag(self, items: Any, name: str, tag: str) -> Any:
        return items.tagged(tag)


class ModelFilter(ItemFilter):
    kind = filters.CharFilter()
    dataset = filters.UUIDFilter("current__dataset")


class JobFilter(InWorkspace):
    status = filters.ChoiceFilter(choices=Job.Status.choices)
    model = filters.UUIDFilter()
