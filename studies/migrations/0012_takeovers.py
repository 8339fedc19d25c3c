import django.db.models.deletion
from django.db import migrations, models

import studies.models.protocols


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0011_kept_results"),
    ]

    operations = [
        migrations.AddField(
            model_name="identity",
            name="browser",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="participant",
            name="active_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="Takeover",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(default=studies.models.protocols.new_token, max_length=32, unique=True)),
                ("browser", models.CharField(max_length=64)),
                ("position", models.PositiveIntegerField()),
                ("attempt", models.PositiveSmallIntegerField()),
                ("closed", models.BooleanField(default=False)),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="takeovers", to="studies.participant"
                    ),
                ),
            ],
        ),
    ]
