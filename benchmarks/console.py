"""The CPU time of the console's slowest pages at the stated limits. docs/evidence/load.md has the method.

Run it from a checkout: python -m benchmarks.console [--against COMMIT] [--json]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
CLIPS, CONDITIONS, PEOPLE, TRIALS, REALLY_SIMULATED = 500, 10, 1200, 40, 10
PAGES = {
    "builder": "design/forms/",
    "builder_clips": "design/forms/?at=clips",
    "review": "review/",
    "monitor": "monitor/",
}


def write_study(folder: Path) -> None:
    folder.mkdir(parents=True)
    levels, rows = [f"level{number}" for number in range(CONDITIONS)], ["clip,condition,file,answer"]
    for clip in range(CLIPS):
        for number, level in enumerate(levels):
            Image.new("RGB", (16, 16), (clip % 250, clip // 250, number)).save(folder / f"{clip}{level}.png")
            rows.append(f"c{clip},{level},{clip}{level}.png,{('left', 'right')[clip % 2]}")
    keys = {"slug": "large", "title": "Large", "participants": PEOPLE, "conditions": {"levels": dict.fromkeys(levels)}}
    flow = [{"trials": {"task": "predict-action", "clips": "main", "sample": TRIALS}}]
    (folder / "study.yaml").write_text(json.dumps(keys | {"clips": {"main": {"table": "clips.csv"}}, "flow": flow}))
    (folder / "clips.csv").write_text("\n".join(rows))


def fill() -> None:
    """Copies a few simulated people until the main study is full. The data folder is thrown away afterwards."""
    from studies.models import Participant, Response, Stage

    for model in list(Participant.objects.all()):
        stages = list(model.stages.order_by("position"))
        responses = list(Response.objects.filter(stage__in=stages).order_by("stage__position").values())
        fields = Participant.objects.filter(pk=model.pk).values().get()
        for _ in range(PEOPLE // REALLY_SIMULATED):
            own = {key: value for key, value in fields.items() if key not in ("id", "token", "pseudonym")}
            person = Participant.objects.create(**own | {"pool": "real"})
            for stage in stages:
                stage.pk, stage.participant = None, person
            pairs = zip(responses, Stage.objects.bulk_create(stages), strict=True)
            Response.objects.bulk_create(Response(**one | {"id": None, "stage_id": stage.pk}) for one, stage in pairs)


def measure() -> dict[str, float]:
    """The median of three visits, after a first one. The monitor is measured blind, and then with its outcomes."""
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client(SERVER_NAME="localhost")
    client.force_login(
        User.objects.create(username="bench", is_superuser=True), "django.contrib.auth.backends.ModelBackend"
    )

    def seconds(page: str) -> float:
        start = time.process_time()
        assert client.get(f"/console/studies/large/{page}", follow=True).status_code == 200, page
        return time.process_time() - start

    def usual(page: str) -> float:
        return round(statistics.median([seconds(page) for _ in range(4)][1:]), 3)

    found = {name: usual(page) for name, page in PAGES.items()}
    assert client.post("/console/studies/large/monitor/unblind").status_code == 302
    return found | {"monitor_unblinded": usual(PAGES["monitor"])}


def run(source: Path, home: Path, *arguments: object) -> str:
    environment = os.environ | {"PYTHONPATH": str(source), "SECONDGUESS_HOME": str(home)}
    environment["DJANGO_SETTINGS_MODULE"] = "secondguess.settings"
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, text=True).stdout


def compare(folder: Path, commit: str | None) -> dict[str, dict[str, float]]:
    """The first version makes the study, and each gets its own copy."""
    sources = {"now": ROOT}
    if commit:
        (old := folder / "source").mkdir()
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "x"], cwd=old, input=archive.stdout, check=True)
        sources = {"then": old} | sources
    first, home = next(iter(sources.values())), folder / "home"
    write_study(folder / "study")
    run(first, home, first / "manage.py", "publish", folder / "study")
    run(first, home, first / "manage.py", "simulate", "large", "--participants", REALLY_SIMULATED)
    run(first, home, __file__, "--step", "fill")
    found = {}
    for name, source in sources.items():
        shutil.copytree(home, folder / name)
        run(source, folder / name, source / "manage.py", "study", "list")  # which migrates
        found[name] = json.loads(run(source, folder / name, __file__, "--step", "measure"))
    ratios = {page: round(found["now"][page] / then, 2) for page, then in found.get("then", {}).items()}
    return found | ({"ratio": ratios} if ratios else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--against", metavar="COMMIT", help="also measure that commit, on the same study")
    parser.add_argument("--step", choices=["fill", "measure"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        import django

        django.setup()
        print(json.dumps({"fill": fill, "measure": measure}[options.step]()))
        return
    with TemporaryDirectory() as temporary:
        found = compare(Path(temporary), options.against)
    print(json.dumps(found, indent=2) if options.json else "\n".join(f"{k:<6}{v}" for k, v in found.items()))


if __name__ == "__main__":
    main()
