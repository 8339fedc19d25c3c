"""The flow of a study, in the past tense. A block that is like an earlier one is told by how it differs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from analysis.phrases import counted, listed
from studies.outputs.paper import blocks, scores
from studies.outputs.paper.dealing import Dealt
from studies.protocols.frozen import FrozenProtocol
from studies.questions.rules import in_words
from studies.studyfile import StudyFile
from studies.studyfile.forms import pose
from studies.studyfile.question_columns import cells_at
from studies.studyfile.study import Entry
from studies.studyfile.surveys import Survey

HEADING = re.compile(r"^#{1,6} +(.+?)[ #]*$", re.MULTILINE)
EXTRAS = {"legend": "any legend of their condition", "example": "an example"}


@dataclass(frozen=True)
class BlockWords:
    """All that is said of a block but its name and its clip set."""

    only: str
    only_if: str
    noun: str
    size: str
    aspects: dict[str, str]


class Procedure:
    def __init__(self, protocol: FrozenProtocol) -> None:
        self.protocol, self.study, self.dealt = protocol, protocol.study, Dealt(protocol.bundle)
        self.told: list[tuple[str, dict[str, str]]] = []  # the blocks that were described in full
        self.surveys: list[Survey] = []

    def paragraphs(self) -> Iterator[str]:
        yield _setting(self.study)
        for rounds, entries in groupby(self.study.entries, lambda entry: entry.rounds):
            runs = ((block, list(run)) for block, run in groupby(entries, self._block_words))
            told = [self._blocks(block, run) if block else " ".join(self._pages(run)) for block, run in runs]
            if rounds is not None:
                told[0] = f"{_rounds(self.study)} {told[0]}"
                told[-1] += " That ended a round."
            yield from told

    def _block_words(self, entry: Entry) -> BlockWords | None:
        if not (trials := entry.step.trials):
            return None
        fewest, most = self.dealt.trials(entry)
        size = f"{fewest:,} or " * (fewest < most) + counted(most, "trial") + " a round" * (entry.rounds is not None)
        if most > 1:
            size += " in random order" if trials.shuffle else " in a fixed order"
        items = len(self.protocol.decks[trials.deck])
        if trials.sample and trials.sample < items:
            even = f", as many of each “{trials.strata}”" * bool(trials.strata)
            size += f", on a sample of {trials.sample:,} of {items:,} items{even}"
        noun = "practice block" if trials.practice else "block"
        only = scores.under(self.study, entry.step.only), in_words(entry.step.if_)
        return BlockWords(*only, noun, size, blocks.aspects(self.protocol, trials))

    def _blocks(self, words: BlockWords, entries: list[Entry]) -> str:
        each = [entry.step.trials for entry in entries if entry.step.trials]
        names, sets = [f"“{one.block}”" for one in each], list(dict.fromkeys(f"“{one.clips}”" for one in each))
        several = len(each) > 1
        subject = f"the {words.noun}{'s' * several} {listed(names)}{' each' * several}"
        source = f", from the set{'s' * (len(sets) > 1)} {listed(sets)}" * (sets != names)
        head = _capitalised(f"{words.only and f'under {words.only}, '}{subject} had {words.size}{source}.")
        head += f" Participants got {'them' if several else 'it'} only if {words.only_if}." * bool(words.only_if)
        alike = [
            (name, blocks.differences(words.aspects, its))
            for name, its in self.told
            if blocks.comparable(words.aspects, its)
        ]
        self.told.append((names[0], words.aspects))
        if not alike:
            return " ".join([head, *filter(None, words.aspects.values())])
        model, changes = min(alike, key=lambda found: len(found[1]))
        ran = f"{'They' if several else 'It'} ran as {model} did{', except as follows' * bool(changes)}."
        return " ".join([head, ran, *changes])

    def _pages(self, entries: list[Entry]) -> Iterator[str]:
        subject = "Participants"
        for entry in entries:
            only = scores.under(self.study, entry.step.only)
            first, *more = self._page(entry)
            who = f" under {only}" * bool(only) + f" for whom {in_words(entry.step.if_)}" * bool(entry.step.if_)
            yield from (scores.quoting(f"{f'Those{who}' if who else subject} {first}"), *more)
            subject = "All" if who else "Participants" if more else "They"

    def _page(self, entry: Entry) -> Iterator[str]:
        """The first sentence lacks its subject."""
        step = entry.step
        if step.consent:
            yield "first gave their consent."
        elif check := step.comprehension:
            tries = f"{check.tries} {'try' if check.tries == 1 else 'tries'}"
            yield f"had {tries} to pass a comprehension check of {self._size(entry, check)}, or else left the study."
        elif step.survey:
            yield from self._survey(entry, step.survey)
        else:
            text = self.protocol.bundle.texts[step.page or ""]
            title = f"the page “{found[1]}”" if (found := HEADING.search(text)) else "a page of text"
            shown = [words for mark, words in EXTRAS.items() if re.search(rf"\{{\{{ ?{mark} ?\}}\}}", text)]
            yield f"read {title}{f', with {listed(shown)}' if shown else ''}."

    def _size(self, entry: Entry, survey: Survey) -> str:
        versions = (pose(self.study, survey.questions, cell) for cell in cells_at(self.study, entry))
        sizes = {sum(len(asked.statements) or 1 for asked in questions) for questions in versions} or {0}
        if any(question.if_ for question in survey.questions):
            return f"up to {counted(max(sizes), 'question')}"
        return (
            f"{min(sizes):,} to " * (len(sizes) > 1)
            + counted(max(sizes), "question")
            + " by condition" * (len(sizes) > 1)
        )

    def _survey(self, entry: Entry, survey: Survey) -> Iterator[str]:
        if survey.built_in:
            yield "were asked for their age and gender, how often they played video games, and what they knew of AI."
        elif survey in self.surveys:
            yield f"answered the survey “{survey.heading}” again."
        else:
            self.surveys.append(survey)
            checks = sum(question.checks_attention for question in survey.questions)
            screens = any(question.screens for question in survey.questions)
            among = f", with {counted(checks, 'attention check')}" * bool(checks)
            screening = ", which could screen them out" * screens
            yield f"answered the survey “{survey.heading}” ({self._size(entry, survey)}{among}){screening}."
            yield from scores.survey_scores(survey)


def _setting(study: StudyFile) -> str:
    screen = study.participants.min_screen
    least = {"wide": screen.width, "high": screen.height} if screen else {}
    sizes = [f"{pixels:,} pixels {way}" for way, pixels in least.items() if pixels]
    window = f", in a window at least {listed(sizes)}" if sizes else ""
    language = f", in the language “{study.language}”" * (study.language != "en")
    consent = " [Say how consent was obtained.]" * (not study.entries[0].step.consent)
    failures = study.participants.attention_failures
    checks = any(question.checks_attention for entry in study.entries for _, question in entry.step.placed_questions)
    ending = f" It ended for whoever failed {counted(failures, 'attention check')}." if failures and checks else ""
    return (
        f"The study ran in a web browser{window}{language}.{ending} Participants could withdraw at any time.{consent} "
        "The supplement shows the pages."
    )


def _rounds(study: StudyFile) -> str:
    orders = {factor.order for factor in study.conditions if factor.assign == "within" and len(factor.levels) > 1}
    if not orders:
        return "Then came one round."
    order = {"fixed": "in a fixed order", "counterbalanced": "in an order given by a balanced Latin square"}
    how = order[orders.pop()] if len(orders) == 1 else "in a partly counterbalanced order"
    return f"Then came {len(study.cells('within'))} rounds, one under each within-participants condition, {how}."


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
