from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.conf import settings

from saliency.displays.kinds import FEATURE_BARS, ON_GAME
from saliency.explanation import Explanation
from saliency.registry.record import Method
from saliency.registry.table import METHODS, clip_methods, keys_of
from studies.errors import StudyError
from studies.management import base
from studies.management.base import Result, progress, whole_number
from studies.management.method_options import add_flags, add_set_flag, explanation_from, flag, set_keys

# Both shams are worth a row of their own: they show what each check gives for a map that explains nothing.
# No check depends on brightness, and matching it would cost the passes of the real map.
VARIANTS: dict[str, dict[str, Any]] = {"motion-sham": {"explain": "sham", "sham": "motion", "match_brightness": False}}
KEYS = ("stride", "mask_sigma", "blur_sigma", "depth", "predicts", "leaves", "like")


class Command(base.Command):
    help = "Check whether an agent's maps are worth showing to people"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--agent", required=True, metavar="NAME")
        names = ", ".join([*_with_maps(METHODS), *VARIANTS])
        add("--method", action="append", help=f"{names} or a plugin's; repeat it for more (default: all that apply)")
        add("--target", choices=["actor", "critic"], default="actor", help="what the maps explain (default: actor)")
        add("--clips", type=whole_number(2, 100), default=8, help="each comes from a game of its own (default: 8)")
        add("--steps", type=whole_number(2, 200), default=16, help="in each clip (default: 16)")
        add("--seed", type=whole_number(0, 2**32 - 1), default=0, help="that of the first game (default: 0)")
        add("--out", type=Path, default=Path("quality.html"), metavar="FILE.html", help="(default: quality.html)")
        add_set_flag(parser)
        add_flags(parser, KEYS)

    def run(self, **options: Any) -> Result:
        out = options["out"]
        if out.suffix.lower() not in (".html", ".htm"):
            raise StudyError(f"--out must end in .html, and {out.name!r} does not.")
        methods = _explanations(options)

        import agents
        from agents.files import replacing
        from saliency.quality.checking import check_methods, shows_map
        from saliency.quality.report import page

        agent = agents.load(options["agent"], settings.AGENTS_FOLDER)
        if not options["method"]:
            # If none applies, all stay, so that the first one's problem is the error.
            fitting = {name: each for name, each in methods.items() if not each.problems(agent.spec)}
            methods = {name: each for name, each in fitting.items() if shows_map(agent, each)} or methods
        sizes = {key: options[key] for key in ("clips", "steps", "seed")}
        with replacing(out) as draft, progress("Checks") as report:
            findings, pictures = check_methods(agent, methods, **sizes, cache=settings.HOME / "cache", progress=report)
            draft.write_text(page(findings, pictures), "utf-8")
        width = max(14, *(len(name) + 2 for name in methods))
        harder = f"beats {findings.harder}"
        lines = [f"{'':<{width}}{'needs weights':<15}{'beats random':<14}{harder:<15}{'steady':<9}ms a frame"]
        for name, found in findings.methods.items():
            random, sprites = (found.advantage[order].verdict for order in findings.baselines)
            verdicts = f"{found.needs_weights:<15}{random:<14}{sprites:<15}{found.steady:<9}"
            lines.append(f"{name:<{width}}{verdicts}{found.ms_per_frame:>10.1f}")
        return Result("\n".join([*lines, f"Wrote {out}."]), {"out": str(out)} | findings.model_dump(mode="json"))


def _with_maps(methods: Mapping[str, Method]) -> list[str]:
    """Of those that need no parameter."""
    ready = (each for each in methods.values() if each.for_clips and not any(one.required for one in each.parameters))
    return [each.name for each in ready if each.may_show(*ON_GAME, FEATURE_BARS)]


def _explanations(options: dict[str, Any]) -> dict[str, Explanation]:
    """Each method takes the flags that it has a use for."""
    found, given = {}, {key: options[key] for key in KEYS if options[key] is not None} | set_keys(options)
    idle = dict(given)
    for name in (name.strip().lower() for name in options["method"] or [*_with_maps(clip_methods()), *VARIANTS]):
        keys = VARIANTS.get(name, {"explain": name})
        used = keys_of(keys["explain"], given.get("like"))
        taken = {key: value for key, value in given.items() if key in used}
        found[name] = explanation_from({"target": options["target"]} | keys | taken)
        idle = {key: value for key, value in idle.items() if key not in used}
    for key in idle:
        raise StudyError(f"{flag(key) if key in KEYS else f'--set {key}'} has no effect on {', '.join(found)}.")
    return found
