import django.db.models.deletion
from django.db import migrations, models

import studies.models.participation


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0018_console_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="earlier",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="later", to="studies.participant"
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="proven",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="follows",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="followers", to="studies.study"
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="pseudonym",
            field=models.CharField(default=studies.models.participation.new_pseudonym, max_length=13),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "pseudonym"), name="one_participant_per_pseudonym"),
        ),
    ]
