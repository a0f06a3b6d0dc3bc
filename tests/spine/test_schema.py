from django.core.management import call_command

from models_app.studies.registry import KINDS


def test_the_schema_is_valid_and_has_no_guesses(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/chains/{id}/forecast/" in (tmp_path / "schema.yaml").read_text()


def test_every_option_of_every_kind_is_in_the_schema(api):
    schemas = api.get("schema/")["components"]["schemas"]
    for slug, kind in KINDS.items():
        assert set(schemas[f"{slug.title()}FitRequest"]["properties"]) == {*kind.options().fields, "name", "workspace"}


def test_the_models_need_no_further_migration(db):
    assert call_command("makemigrations", "--check", "--dry-run") is None
