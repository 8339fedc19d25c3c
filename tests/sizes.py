"""Makes a study smaller as a researcher would, by setting keys of its file."""

import io
from functools import reduce

from ruamel.yaml import YAML

# With named moments, the templates on Breakout search no game.
ANY_ANSWER = {"select": None, "count": None, "seconds": 0.5, "replays": 5, "stability": 0}
NAMED_MOMENTS = {
    "clips": {"example": {"agent": "breakout", "at": [{"seed": 2, "step": 15}], "seconds": 0.5}},
    "clips/warmup": ANY_ANSWER | {"at": [{"seed": 2, "step": 40}]},
    "clips/main": ANY_ANSWER | {"at": [{"seed": 1, "step": 33}, {"seed": 1, "step": 83}]},
}
OWN_METHOD = NAMED_MOMENTS | {"conditions/levels/mine": {"samples": 2}}


def resize(file, sizes):
    """`sizes` has the keys to set at each place, such as `clips/main` or `flow/2/trials`. None removes a key."""
    yaml = YAML()
    study = yaml.load(file.read_text(encoding="utf-8"))
    for place, keys in sizes.items():
        part = reduce(lambda outer, key: outer[int(key) if key.isdigit() else key], place.split("/"), study)
        for key, value in keys.items():
            if value is None:
                del part[key]
            else:
                part[key] = value
    yaml.dump(study, text := io.StringIO())
    file.write_text(text.getvalue(), encoding="utf-8")
    return file
