from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0020_moves"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="response",
            index=models.Index(
                condition=models.Q(("status", "playback_failure")), fields=["stage"], name="failed_playback"
            ),
        ),
    ]
