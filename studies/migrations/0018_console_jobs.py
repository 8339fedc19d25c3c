from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0017_messages"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.RenameModel("Errand", "ConsoleJob"),
        migrations.AlterField(
            "consolejob",
            "user",
            models.ForeignKey(on_delete=models.CASCADE, related_name="console_jobs", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AlterField(
            "consolejob",
            "study",
            models.ForeignKey(null=True, on_delete=models.CASCADE, related_name="console_jobs", to="studies.study"),
        ),
    ]
