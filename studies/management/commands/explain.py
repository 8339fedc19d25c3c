from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings

from saliency.explanation import FILLED_IN, Explanation
from saliency.registry.table import METHODS, PLAIN, keys_of
from studies.errors import StudyError
from studies.management import base
from studies.management.base import Result, progress, whole_number
from studies.management.board_options import add_board_arguments, explain_board
from studies.management.method_options import PARAMETERS, add_flags, add_set_flag, explanation_from, flag, set_keys

MAX_STEPS = 108_000  # no game lasts longer
SWITCHES = ("hide_score", "mark_player", "at_decision")
# --method and --depth are declared with the boards in mind.
KEYS = tuple(
    key for key in (*PARAMETERS, *Explanation.model_fields) if key not in ("explain", "depth", *SWITCHES, *FILLED_IN)
)


class Command(base.Command):
    help = "Write one explained clip, or explain one chess or Go position"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--agent", action="append", metavar="NAME", help="repeat it for more panels, which watch the first's game")
        names = ", ".join(name for name, method in METHODS.items() if method.for_clips)
        add("--method", action="append", help=f"{names}, a plugin's or {PLAIN}; repeat it for more panels")
        add("--seed", type=whole_number(0, 2**32 - 1), default=0, help="chooses the game (default: 0)")
        add("--start", type=whole_number(0, MAX_STEPS), default=0, help="the first step shown (default: 0)")
        add("--steps", type=whole_number(1, MAX_STEPS), default=200, help="how many are shown (default: 200)")
        add("--out", type=Path, metavar="FILE", help="an .mp4 clip, .png stills or an .svg board")
        add("--raw", type=Path, metavar="FILE.npz", help="also write the observations, actions and unscaled scores")
        add("--stills", type=whole_number(1, 24), default=3, metavar="N", help="how many a .png holds (default: 3)")
        add("--threads", type=whole_number(1, 256), metavar="N", help="for the network (default: torch's choice)")
        add("--device", default="cpu", help="cpu, cuda or mps (default: cpu)")
        look = parser.add_argument_group("the explanation (--depth also sets the depth of the surrogate's tree)")
        add_set_flag(look)
        add_flags(look, KEYS)
        for key in SWITCHES:
            look.add_argument(flag(key), action="store_true", help=Explanation.model_fields[key].description)
        add_board_arguments(parser)

    def run(self, **options: Any) -> Result:
        if options["fen"] is None and options["sgf"] is None:
            return self._clip(options)
        methods = options["method"] or ["sarfa"]
        if len(methods) > 1 or options["agent"] or options["raw"] or options["set"]:
            raise StudyError("a position is explained by its engine, with one --method and no --agent, --raw or --set.")
        return explain_board(options | {"method": methods[0]})

    def _clip(self, options: dict[str, Any]) -> Result:
        _check_clip_options(options)
        explanations = _explanations(options)

        import torch

        import agents
        from saliency.inspecting.one_clip import Request, explain

        if options["threads"]:
            torch.set_num_threads(options["threads"])
        players = [agents.load(name, settings.AGENTS_FOLDER) for name in options["agent"]]
        seed, start, steps, out, raw = (options[key] for key in ("seed", "start", "steps", "out", "raw"))
        with progress("Steps") as report:
            how = settings.HOME / "cache", options["device"], partial(report, label="Fitting")
            request = Request(players, explanations, seed, start, steps, *how)
            panels, rendered = explain(request, out, raw=raw, stills=options["stills"], progress=report)
        shown = len(panels[0].shot)
        if shown < steps:
            self.warn(f"the game ended after step {start + shown - 1}, so the clip has {shown} steps, not {steps}.")
        lines = [f"Wrote {out}: steps {start} to {start + shown - 1}, {rendered.width} by {rendered.height} pixels."]
        lines += [f"Wrote {raw}."] if raw else []
        lines += [f"The rule at the last step: {rendered.caption}"] if rendered.caption else []
        described = [
            {
                "agent": panel.shot.agent.name,
                "method": panel.explanation.explain,
                "scale": panel.scale.tops,
                "legend": [entry.model_dump() for entry in panel.explanation.legend(players[0].spec.game, panel.scale)],
            }
            for panel in panels
        ]
        data = {"out": str(out), "raw": raw and str(raw), "seed": seed, "start": start, "steps": shown}
        return Result("\n".join(lines), data | rendered.model_dump() | {"panels": described})


def _check_clip_options(options: dict[str, Any]) -> None:
    out, raw = options["out"], options["raw"]
    if not options["agent"] or not out:
        raise StudyError("a clip needs --agent and --out, and a position needs --fen or --sgf.")
    if options["move"] or options["move_number"]:
        raise StudyError("--move and --move-number go with --fen or --sgf; a clip is chosen by --start and --steps.")
    if out.suffix.lower() not in (".mp4", ".png"):
        raise StudyError(f"--out must end in .mp4 for a clip or in .png for stills, and {out.name!r} does not.")
    if options["layout"] == "stills" and out.suffix.lower() != ".png":
        raise StudyError(f"stills are a picture, so --out must end in .png, and {out.name!r} does not.")
    if raw and raw.resolve() == out.resolve():
        raise StudyError("--raw and --out name the same file.")


def _explanations(options: dict[str, Any]) -> list[Explanation]:
    """With several methods, each takes the flags that it has a use for."""
    names = [name.strip().lower() for name in options["method"] or ["perturbation"]]
    given = {key: options[key] for key in (*KEYS, "depth", *SWITCHES) if options[key] is not None} | set_keys(options)
    used = {name: keys_of(name, given.get("like")) for name in names if name != PLAIN}
    found = []
    for name in names:
        for_others = set().union(*used.values()) - used.get(name, set())
        keys = {key: value for key, value in given.items() if key not in for_others}
        found.append(explanation_from({"explain": None if name == PLAIN else name, **keys}))
    return found
