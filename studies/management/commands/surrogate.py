from argparse import ArgumentParser
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from django.conf import settings

from agents.files import replacing
from studies.errors import StudyError
from studies.management import base
from studies.management.base import Result, progress, whole_number

if TYPE_CHECKING:
    from agents.agent import Agent
    from saliency.surrogate.assessment import Assessment
    from saliency.surrogate.feature_assessment import FeatureAssessment
    from saliency.surrogate.move_assessment import MoveAssessment
    from saliency.surrogate.playing import Match
    from saliency.surrogate.tree import Tree

Report = tuple["Tree", list[str], dict[str, Any]]


class Command(base.Command):
    help = "Fit a decision tree to an agent, and measure how far it can be trusted"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent", required=True, metavar="NAME", help="an agent's name or file")
        parser.add_argument(
            "--predicts",
            choices=("action", "move"),
            default="action",
            help="the action of one step, or the move that people are asked about (default: action)",
        )
        parser.add_argument("--depth", type=whole_number(1, 20), default=6, help="questions in a rule (default: 6)")
        parser.add_argument("--leaves", type=whole_number(2, 1024), help="the most rules (default: no limit)")
        parser.add_argument(
            "--steps",
            type=whole_number(100, 1_000_000),
            help="steps to learn from (default: 8000, and 24000 for moves in Space Invaders)",
        )
        parser.add_argument("--seed", type=whole_number(0, 2**32 - 1), default=0, help="the games (default: 0)")
        parser.add_argument(
            "--play",
            type=whole_number(1, 1000),
            metavar="GAMES",
            help="also teach a tree of --leaves (default: 64) to play, and compare its score with the agent's",
        )
        parser.add_argument("--out", type=Path, metavar="TREE.svg", help="where to draw the tree")

    def run(self, **options: Any) -> Result:
        out, predicts, leaves, games = (options[key] for key in ("out", "predicts", "leaves", "play"))
        if out and out.suffix.lower() != ".svg":
            raise StudyError(f"the tree is drawn as SVG, so --out must end in .svg, and {out.name!r} does not.")
        import agents
        from saliency.surrogate import playing
        from saliency.surrogate.clear_moves import require_moves
        from saliency.surrogate.fitting import STEPS, default_steps
        from saliency.surrogate.picture import tree_svg

        agent = agents.load(options["agent"], settings.AGENTS_FOLDER)
        if games:
            require_moves(agent.spec.game)
        steps = options["steps"] or default_steps(agent, predicts)
        asked = {"depth": options["depth"], "leaves": leaves, "steps": steps}
        assess = (
            partial(_of_features, predicts) if agent.spec.features else _of_moves if predicts == "move" else _of_actions
        )
        tree, lines, found = assess(agent, seed=options["seed"], **asked)
        data = {"agent": agent.name, "predicts": predicts, **asked, **found, "out": out and str(out)}
        if out:
            with replacing(out) as draft:
                draft.write_text(tree_svg(tree), encoding="utf-8")
            lines.append(f"Wrote {out}.")
        if games:
            with progress("Teaching a tree to play") as report:
                lesson = (options["steps"] or STEPS) // 2
                match = playing.match(agent, leaves or playing.LEAVES, games, lesson, options["seed"], report)
            lines.append(_match_line(match))
            data["play"] = asdict(match)
        unmeasured = dict.fromkeys(("fidelity", "by_depth", "sprites", "features", "moving", "move", "play"))
        return Result("\n".join(lines), unmeasured | data)


def _of_actions(agent: "Agent", depth: int, leaves: int | None, steps: int, seed: int) -> Report:
    from saliency.surrogate.assessment import assess

    with progress("Playing") as report:
        found = assess(agent, depth, steps, seed, report, leaves)
    lines = [
        f"A tree of depth {depth} for {agent.name}, {_basis(found, steps)}",
        *_fidelity_lines(found, depth),
        *_sprite_lines(found),
        f"\nOne rule: {found.example.text} So: {found.example.outcome}.",
    ]
    data = {
        "held_out_steps": found.held_out_steps,
        **_fidelities(found, depth),
        "sprites": [asdict(sprite) for sprite in found.sprites],
        "moving": found.moving and asdict(found.moving),
    }
    return found.surrogate, lines, data


def _of_moves(agent: "Agent", depth: int, leaves: int | None, steps: int, seed: int) -> Report:
    from saliency.surrogate.move_assessment import assess_moves

    with progress("Playing") as report:
        found = assess_moves(agent, depth, leaves, steps, seed, report)
    lines = [
        f"A tree of {found.tree.leaves} rules for the next move of {agent.name}, {_basis(found, steps)}",
        f"\n{'Right about':<18}{'moves':>7}{'tree':>8}{'majority':>10}{'keeps going':>13}{'one question':>14}",
    ]
    for name, row in (("all clear moves", found.overall), ("without copies", found.fresh)):
        if row:
            shares = f"{row.accuracy:>8.1%}{row.majority:>10.1%}{row.keeps_going:>13.1%}{row.threshold:>14.1%}"
            lines.append(f"{name:<18}{row.moves:>7,}{shares}")
    lines.append("A copy has the scene of a moment learnt from, or its route at the same time of the game.")
    lines += [f"The best single question: {found.best_question}"] if found.best_question else []
    lines.append(f"\nOne rule: {found.example.text} So: {found.example.outcome}.")
    move = asdict(found.overall) | {
        "leaves": found.tree.leaves,
        "question": found.best_question,
        "without_copies": found.fresh and asdict(found.fresh),
    }
    return found.tree, lines, {"held_out_steps": found.held_out_steps, "move": move}


def _of_features(predicts: str, agent: "Agent", depth: int, leaves: int | None, steps: int, seed: int) -> Report:
    from saliency.surrogate.feature_assessment import assess_features

    with progress("Playing") as report:
        found = assess_features(agent, depth, leaves, steps, seed, predicts == "move", report)
    chosen, subject = found.by_depth[depth], "the next action of " * (predicts == "move") + agent.name
    lines = [
        f"A tree of depth {depth} for {subject}, {_basis(found, steps)}",
        *_fidelity_lines(found, depth),
        f"\n{'Feature':<34}is in the rule at",
        *(f"{name:<34}{share:>6.1%} of the steps" for name, share in found.read.items()),
        f"\nOne rule: {found.example.text} So: {found.example.outcome}.",
    ]
    data = {"held_out_steps": found.held_out_steps, "features": found.read} | _fidelities(found, depth)
    if predicts == "move":
        data["move"] = {"accuracy": chosen.taken.tree, "majority": chosen.taken.majority, "leaves": chosen.leaves}
    return found.surrogate, lines, data


def _fidelities(found: "Assessment | FeatureAssessment", depth: int) -> dict[str, Any]:
    by_depth = [{"depth": each, **asdict(result)} for each, result in found.by_depth.items()]
    return {"fidelity": asdict(found.by_depth[depth]), "by_depth": by_depth}


def _basis(found: "Assessment | MoveAssessment | FeatureAssessment", steps: int) -> str:
    tested = f"{found.held_out_steps:,} steps of {found.held_out_games} other games"
    return f"fitted on {steps:,} steps and tested on {tested}."


def _match_line(match: "Match") -> str:
    share = "" if match.share is None else f" Counted from the lowest possible score, that is {match.share:.0%}."
    games = "in one game" if len(match.seeds) == 1 else f"as means of the same {len(match.seeds)} games"
    return (
        f"\nA tree of {match.leaves} leaves that was taught to play scores {fmean(match.tree):.1f} where the agent "
        f"scores {fmean(match.agent):.1f}, {games}.{share}"
    )


def _fidelity_lines(found: "Assessment | FeatureAssessment", depth: int) -> list[str]:
    chosen, lines = found.by_depth[depth], [f"\n{'Agrees with':<20}{'tree':>8}{'majority':>10}{'repeat last':>13}"]
    for name, accuracy in (("the preferred move", chosen.preferred), ("the move taken", chosen.taken)):
        lines.append(f"{name:<20}{accuracy.tree:>8.1%}{accuracy.majority:>10.1%}{accuracy.repeat:>13.1%}")
    nats = chosen.cross_entropy
    lines.append(f"Cross-entropy: tree {nats.tree:.3f}, mean policy {nats.average:.3f}, agent {nats.agent:z.3f} nats.")
    lines.append(f"\n{'Depth':>5}{'rules':>7}{'preferred':>11}{'taken':>8}")
    for each, result in found.by_depth.items():
        lines.append(f"{each:>5}{result.leaves:>7}{result.preferred.tree:>11.1%}{result.taken.tree:>8.1%}")
    return lines


def _sprite_lines(found: "Assessment") -> list[str]:
    lines = [f"\n{'Sprite':<28}{'Shapley':>8}  moving it changes the agent's move"]
    for sprite in found.sprites:
        share = "never seen" if sprite.changes_move is None else f"{sprite.changes_move:.1%}"
        lines.append(f"{sprite.name:<28}{sprite.shapley:>8.3f}  {share}")
    if check := found.moving:
        lines.append(
            f"Over {check.steps} steps, moving the top-ranked sprite on the screen changes the move {check.top:.1%} of "
            f"the time, and moving the lowest-ranked {check.low:.1%}."
        )
    return lines
