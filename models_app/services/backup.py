"""The whole site as one zip file, which restores onto either database and either storage, in any later release."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import orjson
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from models_app.compute.errors import InputError
from models_app.services import files, sweep

_MANIFEST = "backup.json"
_ROWS_AT_ONCE = 500


def back_up(path: Path) -> None:
    draft = path.with_name(f"{path.name}.unfinished")
    draft.touch(mode=0o600)
    try:
        with sweep.held_off(), ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            executor = MigrationExecutor(connection)
            applied = list(executor.loader.applied_migrations)
            with _snapshot():
                for model in _models(executor, applied):
                    with archive.open(f"rows/{model._meta.db_table}", "w", force_zip64=True) as member:
                        for row in model._base_manager.values().iterator(_ROWS_AT_ONCE):
                            member.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
                keys = sorted(set(sweep.keys_in_use()))
            for key in keys:
                archive.write(files.local_path(key), f"files/{key}")
            archive.writestr(_MANIFEST, orjson.dumps({"migrations": applied, "files": keys}))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Reads see the database as it was at the start, and hold up no writer."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if connection.vendor == "postgresql" else "BEGIN")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _models(executor: MigrationExecutor, migrations: list[Any]) -> list[Any]:
    """The tables as they stood after these migrations, but for sessions: a restored site signs everyone out."""
    apps = executor.loader.project_state(migrations).apps
    return [model for model in apps.get_models(include_auto_created=True) if model._meta.app_label != "sessions"]


def restore(path: Path) -> None:
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise InputError("This site already has accounts. Restore into an empty database or a new MARKOVSITE_HOME.")
    try:
        with ZipFile(path) as archive:
            _restore(archive)
    except (BadZipFile, KeyError, FileNotFoundError) as error:
        raise InputError(f"{path} is not a whole Markovsite backup: {error}") from None
    call_command("migrate", verbosity=0, skip_checks=True)


def _restore(archive: ZipFile) -> None:
    manifest = orjson.loads(archive.read(_MANIFEST))
    applied = [tuple(migration) for migration in manifest["migrations"]]
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if not set(applied) <= set(graph.nodes):
        raise InputError("This backup was made by a newer Markovsite. Upgrade first.")
    for key in manifest["files"]:
        default_storage.delete(key)
        with archive.open(f"files/{key}") as member:
            default_storage.save(key, File(member))

    latest = {app: (app, name) for app, name in sorted(applied)}
    executor.migrate(list(latest.values()))
    models = _models(executor, applied)
    with transaction.atomic(), connection.cursor() as cursor:
        for model in models:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
        for model in models:
            with archive.open(f"rows/{model._meta.db_table}") as member:
                while lines := list(islice(member, _ROWS_AT_ONCE)):
                    model._base_manager.bulk_create(model(**orjson.loads(line)) for line in lines)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
