"""What `agents` and `saliency` write for participants is translated whole. In Chinese, no English word may be left."""

import itertools
import math
import re
from types import SimpleNamespace

import pytest

from agents.environments import atari, feature_names
from agents.environments.actions import move_words
from agents.environments.gymnasium import builtin, highway, minigrid
from agents.selection import controlled
from saliency.boards.names import BOARD_LEGEND
from saliency.displays import legend
from saliency.explanation import Explanation
from saliency.registry.table import METHODS
from saliency.surrogate import cues, features, sprites, words
from studies.texts.language import Phrasebook, speaking
from studies.texts.retelling import retold

GAMES = ("pong", "breakout", "ms_pacman", "space_invaders")


def english_left(texts):
    texts = set(texts)
    assert len(texts) > 20
    with speaking(Phrasebook("zh")):
        return sorted(text for text in texts if re.search("[A-Za-z]{2}", retold(text)))


def test_every_legend():
    texts = [BOARD_LEGEND.text, legend.NEGATIVE]
    for name in (name for name in METHODS if name not in ("imported", "recorded", "sham")):
        for keys, game in itertools.product(
            [{}, {"style": "grey"}, {"target": "critic"}, {"target": "critic", "style": "grey"}], GAMES
        ):
            for tops, signed in itertools.product([(), ("bars",)], [False, bool(METHODS[name].negative_legend)]):
                if METHODS[name].for_clips and (not tops or METHODS[name].may_show("bars")):
                    explanation = Explanation(explain=name, **keys)
                    texts += [one.text for one in explanation.legend(game, SimpleNamespace(tops=tops, signed=signed))]
    assert any("whiter" in text for text in texts) and any("do worse" in text for text in texts)
    assert any("with a bar" in text for text in texts) and any("outlined" in text for text in texts)
    assert english_left(texts) == []


def test_every_action_and_feature():
    actions = [move_words(game.name, action) for game in atari.games() for action in game.joystick]
    actions += [*", ".join(facts.actions for facts in builtin.FACTS.values()).split(", ")]
    actions += [*highway.ACTIONS.values(), *minigrid.ACTIONS]
    names = [name for facts in builtin.FACTS.values() for name in facts.features.split(", ")]
    tables = (highway.BY_COMPASS, highway.RELATIVE_BY_COMPASS, highway.ALONG, highway.RELATIVE_ALONG)
    cars = ("Own car", "Car 2", "Car or obstacle 2")
    names += [f"{car}: {name}" for car in cars for table in tables for name in table.values()]
    for wrapper in ("ViewSizeWrapper", "FullyObsWrapper"):
        names += feature_names(f"MiniGrid-Empty-5x5-v0 {{wrappers: [{wrapper}, ImgObsWrapper]}}")
    shown = [(action.lower(), action.capitalize(), f"What if: {action.lower()} (fire)") for action in actions]
    assert english_left([*itertools.chain(*shown), *names, *map(controlled, (*GAMES, "seaquest"))]) == []


@pytest.mark.parametrize("game", GAMES)
def test_every_sentence_of_a_rule(game):
    said = [role.absent for role in (*sprites.cast(game), *sprites.BY_COLOUR)]
    said += [f"{role.name} is on the screen" for role in sprites.BY_COLOUR]
    for cue in cues.cues(game):
        spans = itertools.combinations_with_replacement(range(min(len(cue.scale.cuts), 14) + 1), 2)
        spans = [*spans, (3, math.inf)] if len(cue.scale.cuts) > 14 else spans
        said += [f"{cue.subject} is {cue.lead}{cue.scale.words(low, high, low)}" for low, high in spans]
    for feature in features.features(game):
        ends = (
            (-math.inf, -1, 0, 1, math.inf) if feature.measure == "motion" else (-math.inf, -7, -1, 0, 1, 9, math.inf)
        )
        spans = [(low, high) for low in ends[:-1] for high in ends[1:] if low <= high]
        name = sprites.cast(game)[feature.role].name
        said += [f"{name} is {words.condition(game, feature, *span)}" for span in spans]
    assert english_left(map(words.sentence, said)) == []


def test_a_rule_is_put_together_in_the_grammar_of_its_language():
    rule = (
        "Ms. Pac-Man is moving left fast, not in the top 30% of the screen and ½ to 1 body length left of where she "
        "was a second ago. The nearest shot is at least 3 pixels right of the cannon. The boss is moving left."
    )
    with speaking(Phrasebook("de")):
        assert retold(rule) == (
            "Ms. Pac-Man ist schnell nach links unterwegs, nicht in den oberen 30% des Bildschirms und ½ bis 1 "
            "Körperlänge links von ihrer Position vor einer Sekunde. Der nächste Schuss ist mindestens 3 Pixel rechts "
            "von der Kanone. The boss is moving left."
        )
    with speaking(Phrasebook("en", {"the cannon": "your ship", "Mine. All mine.": "Ours."})):
        assert retold("The cannon is moving left.") == "Your ship is moving left."
        assert retold("Mine. All mine.") == "Ours."


@pytest.mark.parametrize(
    "text", ["10 000", "1, 2", "3 to 5", "red", "Next", "", "İ", "1, " * 5000, "1, " * 120 + "x is 1."]
)
def test_other_words_stay_as_they_are(text):
    with speaking(Phrasebook("zh")):
        assert retold(text) == text
