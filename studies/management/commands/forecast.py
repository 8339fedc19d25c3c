from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from saliency.forecast import wording
from saliency.forecast.results import GAME_LIMITS, GAMES, SECONDS, Forecast
from studies.management import base
from studies.management.base import Result, whole_number


class Command(base.Command):
    help = "See what model observers gain from each condition, before you pay people"

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="a study file, or its folder")
        add("--block", metavar="NAME", help="(default: the first that can be forecast, with analysed blocks first)")
        add("--games", type=whole_number(*GAME_LIMITS), default=GAMES, help=f"to play (default: {GAMES})")
        add("--seconds", type=whole_number(5, 300), default=SECONDS, help=f"of each game (default: {SECONDS})")
        add("--seed", type=whole_number(0, 2**32 - 1), default=0, help="another seed gives other games (default: 0)")

    def run(self, **options: Any) -> Result:
        import agents
        import saliency
        from studies import studyfile
        from studies.protocols.published import as_published
        from studies.studyfile.forecast_plan import plan_forecast

        bundle = studyfile.load(options["file"], settings.AGENTS_FOLDER, as_published)
        plan, made = plan_forecast(bundle, options["block"]), []
        for part in plan.parts:
            with base.progress(f"Observing {part.agent}") as report:
                found = saliency.forecast_gains(
                    agents.load(bundle.cards[part.agent].path or part.agent),
                    part.selection,
                    dict(part.conditions),
                    **{key: options[key] for key in ("games", "seconds", "seed")},
                    cache=settings.HOME / "cache",
                    device=settings.DEVICE,
                    progress=report,
                )
            made.append((part.agent, found))
        paragraphs = [f"The block {plan.block}. {wording.CAVEAT}"] if made else []
        for agent, found in made:
            paragraphs += [f"{agent}: {wording.tables(found)}", "\n".join(wording.findings(found))]
        data = {
            "block": plan.block,
            "conditions": [one.model_dump() | {"agent": agent} for agent, found in made for one in found.conditions],
            "samples": [_sample(*pair) for pair in made],
            "notes": plan.notes,
            "caveat": wording.CAVEAT,
        }
        return Result("\n\n".join([*paragraphs, *plan.notes]), data)


def _sample(agent: str, found: Forecast) -> dict[str, Any]:
    return {"agent": agent, **found.model_dump(exclude={"conditions"}), "findings": list(wording.findings(found))}
