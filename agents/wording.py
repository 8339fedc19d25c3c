"""Cards and scores in words. Readable without torch or the emulator."""

import statistics
import textwrap
from typing import TYPE_CHECKING

from agents.catalog import Card
from agents.environments.naming import is_unnamed
from agents.spec import AgentSpec, Dimension

if TYPE_CHECKING:
    from agents.playing.evaluation import Evaluation

MOST_LISTED = 8  # names of features


def card_table(cards: list[Card]) -> str:
    """One line for each agent, with the first sentence of its description."""
    rows = [("Agent", "Game", "Score", "From", "")]
    for card in cards:
        score = "-" if card.score is None else f"{card.score:,.1f}"
        source = "bundled" if card.bundled else "yours"
        rows.append(
            (
                card.name,
                card.spec.game.partition(" ")[0],
                score,
                source,
                card.description.partition(". ")[0].removesuffix("."),
            )
        )
    names, games, scores = (max(len(row[column]) for row in rows) for column in range(3))
    return "\n".join(
        f"{name:<{names}}  {game:<{games}}  {score:>{scores}}  {source:<7}  {gist}".rstrip()
        for name, game, score, source, gist in rows
    )


def card_text(card: Card) -> str:
    facts = {
        "About": card.description,
        "Game": card.spec.game,
        "Network": network_text(card.spec),
        "Input": input_text(card.spec),
        "Play": play_text(card.spec),
        "Actions": ", ".join(map(_ranged, card.spec.emulator.dimensions)) or ", ".join(card.spec.emulator.actions),
        "Score": _score_text(card),
        "Tried": "{:g} in a short try, and random actions {:g}".format(*card.tried) if card.tried else "",
        "Warning": " ".join(card.warnings),
        "Teacher": "" if card.agreement is None else f"same most probable action on {card.agreement:.0%} of steps",
        "Credit": card.credit,
    }
    lines = [
        textwrap.fill(text, 100, initial_indent=f"  {label:<9}", subsequent_indent=" " * 11, break_on_hyphens=False)
        for label, text in facts.items()
        if text
    ]
    return "\n".join([card.name, *lines, *([f"  Command  {card.command}"] if card.command else [])])


def network_text(spec: AgentSpec) -> str:
    network = spec.network
    if (layers := network.layers) and (layers.shared or layers.actor):
        return f"{network.kind} with {layers.activation}"
    return network.custom.name if network.custom else network.kind


def input_text(spec: AgentSpec) -> str:
    if names := spec.features:
        if is_unnamed(spec, "feature"):
            return f"{len(names):,} features without names"
        return f"{len(names):,} features" + f": {'; '.join(names)}" * (len(names) <= MOST_LISTED)
    seen = spec.preprocessing
    return _listed(
        spec.hints and f"hint pixels from {spec.hints.expert}",
        spec.emulator.max_pool and "the brighter of two frames",
        f"rows {seen.rows[0]} to {seen.rows[1] - 1}",
        f"grey by {seen.grey}" + {"first": " before pooling", "last": " after shrinking"}.get(seen.grey_step, ""),
        seen.stretch and "stretched to 0..255",
        f"{seen.size} x {seen.size} ({seen.resize})",
        seen.stack > 1 and f"{seen.stack} frames stacked" + " (black at first)" * (seen.padding == "black"),
        seen.objects and "object planes",
    )


def evaluation_text(name: str, result: "Evaluation") -> str:
    scores, games = result.scores, (round(score, 2) for score in result.scores)
    error = f" (standard error {statistics.stdev(scores) / len(scores) ** 0.5:,.1f})" if len(scores) > 1 else ""
    lines = [f"{name}: mean score {result.mean:,.1f}{error}", "Games: " + " ".join(f"{s:z.10g}" for s in games)]
    if result.agreement is not None:
        lines.append(f"Its most probable action was the teacher's on {result.agreement:.1%} of the steps.")
    return "\n".join(lines)


def play_text(spec: AgentSpec) -> str:
    low, high = spec.emulator.frame_skip
    idle = spec.emulator.noops * max(spec.emulator.inner_skip or (1,))
    return _listed(
        "samples its actions" if spec.epsilon is None else f"greedy with {spec.epsilon * 100:g}% random actions",
        f"{(rate := spec.emulator.steps_per_second):g} step{'s' * (rate != 1)} a second"
        if spec.features
        else f"{low}{'' if low == high else f' to {high}'} frames an action",
        spec.emulator.sticky and f"sticky actions ({spec.emulator.sticky:g})",
        idle and f"up to {idle} idle frames first",
        spec.emulator.episodic_life and "each life is an episode",
        spec.emulator.fire
        and f"FIRE is pressed for it at {'the start' if spec.emulator.episodic_life is False else 'each new life'}",
    )


def _ranged(dimension: Dimension) -> str:
    return f"{dimension.name} from {dimension.low:g} to {dimension.high:g}"


def _score_text(card: Card) -> str:
    if card.score is None:
        return "not measured"
    return _listed(
        f"{card.score:,.1f} (mean of {card.episodes} whole games from seed {card.seed})",
        card.random_hints_score is not None and f"{card.random_hints_score:,.1f} with random hints",
    )


def _listed(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)
