"""What a study's files leave open. A new study has to settle it, and a published one is warned."""

from collections.abc import Iterator
from dataclasses import replace

from studies.errors import Mistake
from studies.studyfile.bundle import Bundle
from studies.studyfile.checks.branches import quoting_mistakes
from studies.studyfile.page_files import labels_in
from studies.texts.markup import ANSWER, EXAMPLE, LEGEND, NOT_FILLED_IN, placeholders

Found = Iterator[tuple[object, Mistake]]  # each with what tells it again in a later protocol


def unfilled(bundle: Bundle) -> Found:
    """Placeholders that participants would read as they were typed."""
    study = bundle.study
    for page in dict.fromkeys(entry.step.text_file or "" for entry in study.entries):
        for one in placeholders(bundle.texts.get(page, "")):
            if LEGEND.fullmatch(one.text) and not one.alone:
                text = "{{legend}} is a paragraph of its own. Leave an empty line above and below"
                yield (page, one.text), Mistake(text, page, one.line)
            elif not any(known.fullmatch(one.text) for known in (LEGEND, EXAMPLE, ANSWER)):
                text = NOT_FILLED_IN.format(one.text) + ". A page knows {{legend}}, {{example}} and {{answer: NAME}}"
                yield (page, one.text), Mistake(text, page, one.line)
    for table in dict.fromkeys(table for clips in study.clips.values() for table in clips.tables()):
        for line, cells in enumerate(bundle.texts[table].split("\n"), 1):
            for one in placeholders(cells.strip()):
                yield (table, one.text), Mistake(NOT_FILLED_IN.format(one.text), table, line)
    parts = [(study.title, ("title",)), (study.conditions, ("conditions",)), *((e.step, e.path) for e in study.entries)]
    for where, label in (labelled for part, path in parts for labelled in labels_in(part, path)):
        for one in placeholders(label):
            if not (where[0] == "flow" and ANSWER.fullmatch(one.text)):
                yield one.text, Mistake(NOT_FILLED_IN.format(one.text), path=where)
    yield from quoting_mistakes(bundle)


def ambiguous_sets(bundle: Bundle) -> Found:
    """Each with the identity of its clip set. Finding them takes the study's folder, so a stored protocol has none."""
    whole, identities = bundle.with_examples, set_identities(bundle) if bundle.folder else {}
    for trials in {trials.deck: trials for trials in whole.study.blocks if trials.clips in identities}.values():
        deck = whole.deck(trials)
        for one in bundle.study.clips[trials.clips].ambiguities(deck):
            yield identities[trials.clips], one if one.file else replace(one, path=deck.path)


def set_identities(bundle: Bundle) -> dict[str, object]:
    """For each clip set, its keys, its tables and the names of its files."""
    return {
        name: (clips.choice(), [bundle.texts[table] for table in clips.tables()], clips.files(bundle.materials))
        for name, clips in bundle.study.clips.items()
    }
