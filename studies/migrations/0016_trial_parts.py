from typing import Any

from django.db import migrations, models


def keep_reveals(apps: Any, schema_editor: Any) -> None:
    """What `reveal` showed is a trial's second part."""
    using = schema_editor.connection.alias
    responses = apps.get_model("studies", "Response").objects.using(using)
    for reveal in apps.get_model("studies", "Reveal").objects.using(using).iterator():
        responses.filter(pk=reveal.response_id).update(other_parts={"1": reveal.viewings})


class Migration(migrations.Migration):
    dependencies = [("studies", "0015_bonus_amounts")]

    operations = [
        migrations.AddField("participant", "part", models.PositiveSmallIntegerField(default=0)),
        migrations.AddField("response", "other_parts", models.JSONField(null=True)),
        migrations.AlterField(
            "response",
            "status",
            models.CharField(
                choices=[
                    ("answered", "Answered"),
                    ("timeout", "Timeout"),
                    ("playback_failure", "Playback Failure"),
                    ("unfinished", "Unfinished"),
                ],
                default="answered",
                max_length=16,
            ),
        ),
        migrations.RunPython(keep_reveals, migrations.RunPython.noop),
        migrations.DeleteModel("Reveal"),
    ]
