import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0009_listings_and_starts")]

    operations = [
        migrations.AddField(model_name="protocol", name="from_pack", field=models.BooleanField(default=False)),
        migrations.CreateModel(
            name="PlayedGame",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("recording", models.JSONField()),
                (
                    "protocol",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="games", to="studies.protocol"
                    ),
                ),
            ],
        ),
    ]
