"""Mistakes in what pages show besides words."""

from collections.abc import Iterator

from studies.errors import Mistake
from studies.kinds.keys import Problem
from studies.studyfile.bundle import Bundle
from studies.studyfile.page_files import MOST_FILES
from studies.texts.markup import example_lines


def page_mistakes(bundle: Bundle) -> Iterator[Mistake]:
    """Those that stand in a page's or a table's own file."""
    for entry in bundle.study.entries:
        for file in bundle.files_by_step[entry.index]:
            if isinstance(file.where, int) and (problem := file.problem(bundle.folder)):
                yield Mistake(problem, file.page, file.where)
        page = entry.step.text_file or ""
        for line, alone in example_lines(bundle.texts.get(page, "")).items():
            if entry.step.consent:
                yield Mistake("nobody has a condition before consent, so put {{example}} on a later page", page, line)
            elif not alone:
                yield Mistake("{{example}} is a paragraph of its own. Leave an empty line above and below", page, line)


def label_problems(bundle: Bundle) -> Iterator[Problem]:
    for entry in bundle.study.entries:
        for file in bundle.files_by_step[entry.index]:
            if isinstance(file.where, tuple) and (problem := file.problem(bundle.folder)):
                yield file.where, problem
    if (count := len(bundle.page_files)) > MOST_FILES:
        yield ("flow",), f"pages and options show {count:,} files, and the limit is {MOST_FILES}"


def example_problems(bundle: Bundle) -> Iterator[Problem]:
    yield from bundle.examples.problems
    whole, used = bundle.with_examples, {trials.clips for trials in bundle.study.blocks}
    items = {file for name in used for file in bundle.study.clips[name].files(bundle.materials)}
    for trials, index in {one.deck: (one, index) for (index, _), one in bundle.examples.blocks.items()}.values():
        path = bundle.study.entries[index].path
        clips, given = whole.study.clips[trials.clips], whole.deck(trials)
        if given.task.arrangement not in clips.arrangements:
            yield path, f"{{{{example}}}} cannot show {clips.words} here, since the next block has other clips"
            continue
        for where, problem in (one for cell in given.conditions for one in clips.condition_problems(given, cell)):
            yield where if trials.clips in bundle.study.clips else path, f"for {{{{example}}}}, {problem}"
        if not clips.cuts_files and (twice := items.intersection(clips.files(bundle.materials))):
            yield given.path, f"{min(twice)} is among the items, so it cannot be the example"
