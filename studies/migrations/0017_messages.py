"""Our words in stored stimuli become messages. Their English stays the same, letter for letter."""

from typing import Any

from django.db import migrations

from studies.storage.upgrades.protocols import own_strings
from studies.storage.upgrades.words import Reader


def store_messages(apps: Any, editor: Any) -> None:
    stimuli = apps.get_model("studies", "Stimulus").objects
    for protocol in apps.get_model("studies", "Protocol").objects.iterator():
        reader = Reader(own_strings(protocol.source, protocol.texts))
        for stimulus in stimuli.filter(item__protocol=protocol).iterator():
            reader.upgrade(stimulus.content)
            stimulus.save(update_fields=["content"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0016_trial_parts")]

    operations = [migrations.RunPython(store_messages, migrations.RunPython.noop)]
