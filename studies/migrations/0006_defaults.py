"""Protocols that were stored without their defaults get those of the versions that stored them."""

from typing import Any

from django.db import migrations, models

from studies.storage.upgrades.protocols import first_defaults


def fill(apps: Any, editor: Any) -> None:
    apps.get_model("studies", "Protocol").objects.update(defaults=first_defaults())


class Migration(migrations.Migration):
    dependencies = [("studies", "0005_stored_files")]

    operations = [
        migrations.AddField(model_name="protocol", name="defaults", field=models.JSONField(default=dict)),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
