"""The table of the moves that people made in games."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from django.db.models import Q, QuerySet

from studies.fieldwork.play.games import game_at
from studies.fieldwork.play.marks import move_cells
from studies.fieldwork.scoring import Scoring
from studies.kinds.columns import COMMON, TRIALS
from studies.models import Move, Participant, Pool
from studies.protocols.frozen import FrozenProtocol
from studies.tasks.play import Play


def move_columns(protocols: Sequence[FrozenProtocol]) -> dict[str, dict[str, str]]:
    """The table with its columns' meanings, if anybody plays."""
    games = [one for protocol in protocols for one in protocol.stimuli.values() if one.deck.startswith(f"{Play.name}/")]
    if not games:
        return {}
    names = {one.deck.partition("/")[2]: one.scene.options for one in games}
    indices = (
        f"In {clips}: {', '.join(f'{at} = {name}' for at, name in enumerate(its))}." for clips, its in names.items()
    )
    ties = ", ".join(dict.fromkeys(f"{one.content.look['tie']:g}" for one in games))
    columns = {name: TRIALS[name] for name in (*COMMON, "condition", "block", "practice", "trial", "item")}
    columns["trial"] += " A game that someone left unfinished has its moves here, and no row in the trial table."
    columns |= {
        "seed": "The game's seed.",
        "move": "The move's place in its game, from 1.",
        "action": f"The index of the person's action. {' '.join(indices)}",
        "reward": "What the move brought, summed over its steps.",
        "agent_action": "The action that the agent valued most in that state.",
        "advice": "The action that was dealt as advice, seen or not. Empty in a block without `advice`.",
        "value_loss": "How much less the agent valued the person's action than its own, in Q-values or logits.",
        "rt_ms": "Milliseconds from the showing of the state to the move, by the clock of the page that sent it. A "
        "reload starts them anew.",
        "agreement": f"1 if value_loss is small enough for a tie ({ties}).",
        "advice_correct": "1 if the advice was the agent's own action, and 0 if wrong advice was planted.",
        "asked": "1 if the person opened the advice. Empty unless the advice was behind a button.",
        "first_action": "The action that the person chose before they saw the advice, under `when: after`.",
    }
    return {"moves": columns}


def move_rows(people: QuerySet[Participant], scoring: Scoring) -> Iterator[dict[str, Any]]:
    for person in people.order_by("pk").iterator():
        moves = (
            Move.objects.filter(stage__participant=person).exclude(action=None).order_by("stage__position", "number")
        )
        begun = Q(responses__isnull=False) | Q(position=person.position)
        stages = person.stages.exclude(stimulus=None).order_by("position")
        played, known = list(stages.filter(begun).distinct().values_list("pk", flat=True)), stages.in_bulk()
        for pk, its in groupby(moves, lambda move: move.stage_id):
            game = game_at(person, known[pk])
            assert game
            row = {
                "participant": person.pseudonym,
                "protocol": game.protocol.hash,
                "simulated": person.pool == Pool.SIMULATED,
                "condition": game.stage.condition,
                "block": game.trials.block,
                "practice": game.trials.practice,
                "trial": played.index(pk) + 1,
                "item": scoring.items[game.protocol.pk, game.shown.deck, game.shown.item].name,
                "seed": game.seed,
            }
            yield from (row | move_cells(game, move) for move in its)
