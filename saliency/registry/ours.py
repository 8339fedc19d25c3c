"""Our methods. Those of the first release have records here, and their code is imported when it is first needed."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from agents.spec import AgentSpec
from saliency.registry.record import Method, later
from saliency.registry.table import register

PASSES = ("stride", "mask_sigma", "blur_sigma")
GREYDANUS, PURI = "Greydanus et al. 2018, arXiv 1711.00138", "Puri et al. 2020, arXiv 1912.12191"
REMOVED = "when each is removed, by Stockfish at depth 8"
BY_REMOVAL = "saliency.boards.pieces:by_removal"


def _object_checks(explanation: Any, spec: AgentSpec) -> Iterator[str]:
    if spec.features:
        yield "the object method paints over objects on the screen, and this agent sees features; use perturbation"
    if explanation.target == "both":
        yield "the object method needs both colours for helping and harming; its target is actor or critic"


def _sham_checks(explanation: Any, spec: AgentSpec) -> Iterator[str]:
    if explanation.sham == "motion" and len(explanation.arrays) > 1:
        yield "the motion sham is one map, so its target is actor or critic, not both"
    if explanation.like == explanation.explain:
        yield "a sham cannot be like a sham"
    elif not explanation.shown.may_show("heat"):
        yield f"a sham imitates a heat map, and {explanation.like} shows none"


register(
    Method(
        name="perturbation",
        summary="a perturbation map of where a local blur changes the agent's policy (actor) or value (critic)",
        chess_summary=f"the squared change in all moves' values {REMOVED}",
        citation=GREYDANUS,
        displays=("heat",),
        drawn_as="heat",
        power=0.5,
        scored_by=PASSES,
        styled_by=("target",),
        shows_names=("feature",),
        score=later("saliency.methods.perturbation:score"),
        chess=later(BY_REMOVAL, formula="perturbation"),
        needs_engine=True,
    )
)
register(
    Method(
        name="sarfa",
        summary="a SARFA map of where a local blur lowers the chance of the preferred action and spares the others",
        chess_summary=f"their SARFA score {REMOVED}",
        citation=PURI,
        displays=("heat",),
        drawn_as="heat",
        power=0.5,
        scored_as="perturbation",
        scored_by=PASSES,
        array="sarfa",
        shows_names=("feature",),
        score=later("saliency.methods.perturbation:score"),
        chess=later(BY_REMOVAL, formula="sarfa"),
        needs_engine=True,
    )
)
register(
    Method(
        name="object",
        summary="object saliency, which shows how painting over each object changes the agent's valuation",
        chess_summary=f"the change in the move's value {REMOVED}",
        citation="Iyer et al. 2018, arXiv 1809.06061",
        displays=("boxes",),
        drawn_as="objects",
        power=0.5,
        scored_as="objects",
        styled_by=("target", "style", "shapes"),
        score=later("saliency.methods.objects:score"),
        checks=_object_checks,
        chess=later(BY_REMOVAL, formula="object"),
        needs_engine=True,
    )
)
register(
    Method(
        name="gradient",
        summary="a map of the input gradient",
        citation=GREYDANUS,
        displays=("heat",),
        drawn_as="heat",
        styled_by=("target",),
        shows_names=("feature",),
        score=later("saliency.methods.gradient:score"),
    )
)
register(
    Method(
        name="surrogate",
        summary="outlines of the sprites that a decision tree, fitted to imitate the agent, used in its current rule",
        citation="Sieusahai and Guzdial 2021, arXiv 2110.03184",
        displays=("boxes", "text"),
        drawn_as="outlines",
        power=0.5,
        run_up=1,
        scored_by=("depth", "predicts", "leaves"),
        array="read",
        shows_names=("feature",),
        score=later("saliency.methods.surrogate:score"),
        fit=later("saliency.methods.surrogate:fit"),
    )
)
register(
    Method(
        name="sham",
        summary="a placebo map, either displaced from another game (unrelated) or marking whatever moves (motion)",
        displays=("heat",),
        drawn_as="heat",
        power=0.5,
        run_up=0.01,  # one step, from which to tell what has moved
        scored_by=(*PASSES, "sham", "match_brightness", "like"),
        styled_by=("target",),
        shows_names=("feature",),
        score=later("saliency.methods.sham:score"),
        checks=_sham_checks,
    )
)
register(
    Method(
        name="moved-piece",
        chess_summary="whether they are the piece to be moved",
        gives_away=("action",),
        chess=later("saliency.boards.pieces:moved_piece"),
    )
)
register(
    Method(
        name="sarfa-deep",
        chess_summary="their SARFA score when each is removed, by Stockfish at depth 12",
        citation=PURI,
        chess=later(BY_REMOVAL, formula="sarfa", deep=True),
        needs_engine=True,
    )
)

# These register themselves, as a plugin does.
for _module in ("integrated_gradients", "grad_cam", "action_values", "what_if"):
    import_module(f"saliency.methods.{_module}")
