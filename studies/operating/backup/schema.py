"""The tables as they stood after some set of migrations, so that a later version can load an earlier backup."""

from collections.abc import Collection

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from studies.errors import StudyError

Migration = tuple[str, str]  # app and name
# Logins under way belong to the old installation's secret key, and counts by address are kept for minutes only.
LEFT_OUT = {"sessions.session", "studies.startcount"}
GENERATED = {"contenttypes.contenttype", "auth.permission"}  # Django fills these in every new database


def applied() -> list[Migration]:
    loader = MigrationLoader(connection)
    return sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())


def models_after(migrations: Collection[Migration]) -> dict[str, type[Model]]:
    loader = MigrationLoader(connection)
    if unknown := set(migrations) - loader.graph.nodes.keys():
        raise StudyError(f"the backup was made by a newer version (it has {'.'.join(min(unknown))}). Upgrade first")
    if not migrations:
        return {}
    models = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {m._meta.label_lower: m for m in models if m._meta.label_lower not in LEFT_OUT and not m._meta.proxy}


def holds_data() -> bool:
    models = models_after(applied())
    return any(model._base_manager.exists() for label, model in models.items() if label not in GENERATED)


def migrate_to(migrations: Collection[Migration]) -> None:
    """Backwards too: any command may have brought the empty database up to date."""
    for backwards in (True, False):
        executor = MigrationExecutor(connection)
        done, leaves = executor.loader.applied_migrations, executor.loader.graph.leaf_nodes()
        every = [step for step, _ in executor.migration_plan(leaves, clean_start=True)]
        plan = [
            (step, backwards)
            for step in (reversed(every) if backwards else every)
            if ((key := (step.app_label, step.name)) in done) == backwards and (key in migrations) != backwards
        ]
        if plan:
            executor.migrate(None, plan=plan)
