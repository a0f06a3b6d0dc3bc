from django.db import models

from models_app.models.base import Item, OrderedJsonField


class Dataset(Item):
    """The files as they were uploaded, and the table that was read from them."""

    # Each is {"name", "key"}. A dataset saved from a result has none.
    originals = OrderedJsonField(default=list)
    size = models.BigIntegerField(default=0)
    overrides = OrderedJsonField(default=dict)
    rows = models.BigIntegerField(null=True)
    # Of the originals and the overrides together, so it changes whenever the table may have.
    checksum = models.CharField(max_length=64, blank=True)
    table_description = OrderedJsonField(default=dict)
    table_key = models.CharField(max_length=100, blank=True)
    report_key = models.CharField(max_length=100, blank=True)

    class Meta:
        indexes = [models.Index(fields=["workspace", "-updated"])]

    def get_absolute_url(self) -> str:
        return f"/datasets/{self.pk}/"

    @property
    def api_path(self) -> str:
        return f"/api/v1/datasets/{self.pk}/"

    @property
    def has_content(self) -> bool:
        return bool(self.table_key)
