"""What `agents` and `saliency` write for participants is translated whole. In Chinese, no English word may be left."""

import itertools
import json
import math
import pickle
import re
from types import SimpleNamespace

import numpy as np
import pytest

from agents.environments import atari, environment, feature_names
from agents.environments.actions import action_labels, action_message, move_words
from agents.environments.gymnasium import builtin, highway, minigrid
from agents.messages import Message, by_sentence, dump, joined, load
from agents.selection import controlled
from saliency.boards.names import BOARD_LEGEND
from saliency.displays import legend
from saliency.explanation import Explanation
from saliency.registry.table import METHODS
from saliency.surrogate import cues, feature_tree, features, scales, sprites, words
from saliency.surrogate.tree import Leaf, Split
from studies.protocols.content import Content
from studies.storage.upgrades.words import Reader
from studies.texts.language import Phrasebook, speaking, translated

GAMES = ("pong", "breakout", "ms_pacman", "space_invaders")


def english_left(texts):
    texts = [load(json.loads(json.dumps(dump(text)))) for text in texts]
    assert len(set(texts)) > 20
    with speaking(Phrasebook("zh")):
        return sorted(text for text in texts if re.search("[A-Za-z]{2}", translated(text)))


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
    assert english_left(text if isinstance(text, Message) else by_sentence(text) for text in texts) == []


def test_every_action_and_feature():
    actions = [move_words(game.name, action) for game in atari.games() for action in game.joystick]
    actions += [*", ".join(facts.actions for facts in builtin.FACTS.values() if facts.actions).split(", ")]
    actions += [*highway.ACTIONS.values(), *minigrid.ACTIONS]
    names = [name for facts in builtin.FACTS.values() for name in facts.features]
    for game in ("highway-fast-v0", "roundabout-v0", "Taxi-v4", "Blackjack-v1", "FrozenLake-v1"):
        names += feature_names(game)
    tables = (highway.BY_COMPASS, highway.RELATIVE_BY_COMPASS, highway.ALONG, highway.RELATIVE_ALONG)
    names += [name for table in tables for name in table.values()]
    for wrapper in ("ViewSizeWrapper", "FullyObsWrapper"):
        names += feature_names(f"MiniGrid-Empty-5x5-v0 {{wrappers: [{wrapper}, ImgObsWrapper]}}")
    spec = SimpleNamespace(game="pong", emulator=SimpleNamespace(actions=environment("pong").joystick))
    shown = [*map(action_message, actions), *action_labels(spec), *names]
    assert all(isinstance(text, Message) for text in shown)
    assert english_left([*shown, *(Message(controlled(game)) for game in (*GAMES, "seaquest"))]) == []


@pytest.mark.parametrize("game", GAMES)
def test_every_sentence_of_a_rule(game):
    said = [role.absent for role in (*sprites.cast(game), *sprites.BY_COLOUR)]
    said += [words.sentence(role.name, words.ON_SCREEN) for role in sprites.BY_COLOUR]
    for cue in cues.cues(game):
        spans = itertools.combinations_with_replacement(range(min(len(cue.scale.cuts), 14) + 1), 2)
        spans = [*spans, (3, math.inf)] if len(cue.scale.cuts) > 14 else spans
        said += [cue.says(cue.subject, cue.scale.words(low, high, low)) for low, high in spans]
    for feature in features.features(game):
        ends = (
            (-math.inf, -1, 0, 1, math.inf) if feature.measure == "motion" else (-math.inf, -7, -1, 0, 1, 9, math.inf)
        )
        spans = [(low, high) for low in ends[:-1] for high in ends[1:] if low <= high]
        name = sprites.cast(game)[feature.role].name
        said += [words.sentence(name, words.condition(game, feature, *span)) for span in spans]
    assert english_left(said) == []


def test_a_blank_holds_what_its_rule_put_there():
    landing = next(cue for cue in cues.cues("breakout") if cue.needs)
    rule = landing.says(landing.subject, landing.scale.phrase(10, 40))
    with speaking(Phrasebook("de")):
        german = "Der Ball ist unterwegs zu einer Stelle bei 10% bis 40% der Bildschirmbreite von links."
        assert translated(rule) == translated(Reader([]).words(str(rule))) == german


RULE = (
    "Ms. Pac-Man is moving left fast, not in the top 30% of the screen and ½ to 1 body length left of where she "
    "was a second ago. The nearest shot is at least 3 pixels right of the cannon. The boss is moving left."
)
GERMAN = (
    "Ms. Pac-Man ist schnell nach links unterwegs, nicht in den oberen 30% des Bildschirms und ½ bis 1 "
    "Körperlänge links von ihrer Position vor einer Sekunde. Der nächste Schuss ist mindestens 3 Pixel rechts "
    "von der Kanone. The boss is moving left."
)


def test_a_rule_is_put_together_in_the_grammar_of_its_language():
    drift = scales.distance(0, "body length", Message("where she was a second ago"), "")
    facts = [
        scales.speed(0).phrase(-math.inf, -scales.FAST),
        scales.place(1).phrase(30, math.inf),
        drift.phrase(-1, -0.5),
    ]
    offset = next(one for one in features.features("space_invaders") if (one.measure, one.axis) == ("offset", 0))
    sentences = [
        words.sentence(Message("Ms. Pac-Man"), words.listed(facts)),
        words.sentence(Message("the nearest shot"), words.condition("space_invaders", offset, 3, math.inf)),
        words.sentence(Message("the boss"), Message("moving left")),
    ]
    rule = pickle.loads(pickle.dumps(joined(sentences, " ")))
    assert rule == translated(rule) == RULE
    with speaking(Phrasebook("de")):
        assert translated(rule) == GERMAN
    with speaking(Phrasebook("en", {"the boss": "your foe", "Mine. All mine.": "Ours."})):
        assert translated(rule).endswith("Your foe is moving left.")
        assert translated("Mine. All mine.") == "Ours."


def test_a_kept_tree_says_our_features_in_the_language_and_a_researchers_as_they_are():
    leaf = Leaf(move=0, chances=(1,), steps=1)
    inner = Split(feature=1, limit=0, absent=False, yes=leaf, no=leaf)
    root = Split(feature=0, limit=2, absent=False, yes=inner, no=leaf)
    keys = {"game": "any", "moves": ["left"], "root": root, "units": (1, 1), "switches": [1]}
    kept = feature_tree.FeatureTree(features=(Message("Height"), "Speed"), **keys).model_dump_json()
    rule = feature_tree.FeatureTree.model_validate_json(kept).rule(np.array([0, 1], np.float32)).text
    assert rule == "“Height” is under 3. “Speed” is true."
    with speaking(Phrasebook("de")):
        assert translated(rule) == "„Höhe“ ist unter 3. „Speed“ ist wahr."


@pytest.mark.parametrize("text", ["Speed", "left", "The ball is moving left.", "Next", "{name}", ""])
def test_a_researchers_words_stay_as_they_are(text):
    with speaking(Phrasebook("zh")):
        assert translated(load(dump(text))) == text


@pytest.mark.parametrize(
    "stored", [3, {"values": {}}, {"id": "{a}{a}", "values": {"a": "x"}}, {"id": "a", "values": 1}]
)
def test_what_is_no_message_is_refused(stored):
    with pytest.raises(ValueError, match="an id with one value for each blank"):
        load(stored)


def stored_earlier(look):
    bars = {"kind": "bars", "chart": {"bars": [{"label": "Speed", "share": 1}]}, "timeline": '[[0,[["Speed",1]]]]'}
    panels = [{"kind": "video", "heading": "What if: move left"}, bars]
    legend = [{"colour": "#fff", "text": "The yellow ring marks Ms. Pac-Man. Made by hand."}]
    return {"sides": [{"panels": panels, "caption": RULE}], "legend": legend, "look": look}


def test_english_of_an_earlier_release_becomes_messages_and_keeps_its_letters():
    Reader([]).upgrade(content := stored_earlier({"explanation": {}}))
    (side,), (swatch,) = (shown := Content.model_validate(content)).sides, shown.legend
    assert side.caption == RULE
    assert side.panels[1].translated_timeline == '[[0,[["Speed",1]]]]'
    with speaking(Phrasebook("de")):
        assert translated(side.caption) == GERMAN
        assert translated(side.panels[0].heading) == "Was wäre, wenn: nach links"
        assert translated(swatch.text) == "Mit dem gelben Ring ist Ms. Pac-Man markiert. Made by hand."
        assert side.panels[1].translated_timeline == '[[0,[["Tempo",1]]]]'


def test_an_upgrade_leaves_a_researchers_panels_and_other_words():
    Reader([]).upgrade(content := stored_earlier({"file": "a.csv"}))
    assert content["sides"] == stored_earlier({})["sides"]
    for text in ["10 000", "1, 2", "3 to 5", "red", "Next", "", "İ", "1, " * 5000, "1, " * 120 + "x is 1."]:
        assert dump(Reader([]).words(text)) == text


def test_an_upgrade_knows_the_studys_own_words():
    with speaking(Phrasebook("de", {"the boss": "der Boss"})):
        assert translated(Reader(["the boss"]).words(RULE)).endswith("Der Boss ist nach links unterwegs.")
