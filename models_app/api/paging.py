from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request


class Pages(LimitOffsetPagination):
    default_limit = 100
    max_limit = 10_000

    def get_offset(self, request: Request) -> int:
        return min(super().get_offset(request), 2**31)


class TablePages(Pages):
    default_limit = 1_000
    max_limit = 100_000
