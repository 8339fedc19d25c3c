"""Reads a study file with all that it names, and lists every mistake that can be found."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agents.errors import AgentError
from saliency.registry.record import Method
from studies.errors import InvalidStudy, MissingPlugin, Mistake, StudyError
from studies.kinds import keys
from studies.kinds.keys import Problem
from studies.studyfile import packed_agents, slips, survey_files, yamltext
from studies.studyfile.bundle import Bundle
from studies.studyfile.checks.advice import warnings
from studies.studyfile.checks.ambiguities import ambiguous_sets, set_identities, unfilled
from studies.studyfile.checks.branches import rule_mistakes
from studies.studyfile.checks.design import design_problems
from studies.studyfile.checks.leaks import leaked_predictions
from studies.studyfile.checks.learning import learning_problems
from studies.studyfile.checks.materials import consent_problems, material_problems
from studies.studyfile.checks.misleading import misleading
from studies.studyfile.checks.names import unnamed
from studies.studyfile.checks.pages import example_problems, label_problems, page_mistakes
from studies.studyfile.checks.panels import panel_rule_problems
from studies.studyfile.defaults import Defaults, with_defaults
from studies.studyfile.methods import freeze_methods
from studies.studyfile.mistakes import validate
from studies.studyfile.plan_plugins import plan_problems
from studies.studyfile.study import StudyFile
from studies.studyfile.surveys import Comprehension
from studies.studyfile.wording_file import wording_mistakes
from studies.texts.folder import check_media, inside
from studies.texts.tables import read_text
from studies.texts.workbooks import is_workbook, workbook_text

FILE_NAME = "study.yaml"
MAX_TEXT_BYTES = 1_000_000
Published = Callable[[str], Bundle | None]  # from a slug to the study that a file of it would amend


def unpublished(slug: str) -> None:
    return None


def load(path: Path | str, agents_folder: Path | None = None, published: Published = unpublished) -> Bundle:
    """The study in a file, or in a folder's study.yaml. Raises `InvalidStudy` with all its mistakes."""
    path = Path(path)
    if path.is_dir():
        path /= FILE_NAME
    return check(read_text(path, MAX_TEXT_BYTES), path, agents_folder, published=published)


def read(source: str, texts: Mapping[str, str] | None = None) -> StudyFile:
    """A study file that has been checked before. `texts` holds the files of its surveys, if it has any."""
    data = yamltext.parse(source).data
    survey_files.include(data, lambda _, name: yamltext.parse((texts or {})[name]))
    return StudyFile.model_validate(data, context=keys.STORED)


def check(
    source: str,
    path: Path,
    agents_folder: Path | None = None,
    *,
    defaults: Defaults | None = None,
    frozen: bool = False,
    unsaved: Mapping[str, str] | None = None,
    find_slips: bool = True,
    skim: bool = False,
    published: Published = unpublished,
) -> Bundle:
    """As `load`, for text that is to stand at `path`. A `frozen` protocol takes methods as its folder describes them,
    and is spared the checks that serving it does not depend on. `unsaved` pages and tables, by name, stand in for those
    of the folder. With `skim`, it only gathers the texts and agents, and checks no table or file."""
    typed = unsaved or {}

    def refuse_slips() -> None:
        """Together with the mistakes that they would hide."""
        mended, found = slips.mend(source, _schema_mistakes) if find_slips else (source, [])
        if mistakes := [slip.in_file(path.name) for slip in found]:
            try:
                check(mended, path, agents_folder, defaults=defaults, frozen=frozen, unsaved=typed, find_slips=False)
            except InvalidStudy as error:
                mistakes += error.mistakes
            raise InvalidStudy(mistakes)

    try:
        document = yamltext.parse(source)
    except InvalidStudy as error:
        refuse_slips()
        raise InvalidStudy(one.in_file(path.name) for one in error.mistakes) from None

    texts: dict[str, str] = {}
    surveys: dict[keys.Path, tuple[str, yamltext.Document]] = {}

    def survey(where: keys.Path, name: str) -> yamltext.Document:
        try:
            saved = name not in typed
            texts[name] = read_text(inside(path.parent.resolve(), name), MAX_TEXT_BYTES) if saved else typed[name]
            surveys[where] = name, yamltext.parse(texts[name])
        except InvalidStudy as error:
            found = slips.mend(texts[name], lambda data: validate(Comprehension, data)[1])[1] or error.mistakes
            raise InvalidStudy(replace(one, file=name, path=where) for one in found) from None
        except StudyError as error:
            raise InvalidStudy(located([(where, str(error))])) from None
        return surveys[where][1]

    def with_line(mistake: Mistake) -> Mistake:
        if mistake.file:
            return mistake.in_file(mistake.file)
        where = mistake.path
        lone = isinstance(document.data, dict) and isinstance(document.data.get("conditions"), dict)
        where = (where[0], *where[2:]) if lone and where[:2] == ("conditions", 0) else where
        for start, (name, its) in surveys.items():
            if where[: len(start)] == start:
                return replace(mistake, file=name, line=its.line_of(where[len(start) :]), path=where)
        return replace(mistake, file=path.name, line=document.line_of(where), path=where)

    def located(found: Iterable[Problem | Mistake]) -> list[Mistake]:
        return [with_line(one if isinstance(one, Mistake) else Mistake(one[1], path=one[0])) for one in found]

    survey_files.include(document.data, survey)
    study, mistakes = validate(StudyFile, document.data)
    if mistakes := located(mistakes):
        refuse_slips()
    if study is None:
        raise InvalidStudy(mistakes)
    try:
        study = with_defaults(study, defaults) if defaults else study
    except ValidationError as error:
        raise StudyError(f"a stored default is not valid: {error.errors()[0]['msg']}") from None
    bundle = Bundle(study, source, texts=texts, cards={}, folder=path.parent.resolve())
    mistakes += located(
        freeze_methods(study, path.parent, bundle.texts, frozen, partial(_methods_of, published, study.slug))
    )
    mistakes += located([*design_problems(study), *_read_texts(bundle, typed), *_find_agents(bundle, agents_folder)])
    mistakes += located(_make_listings(bundle, path.parent.resolve()))
    if skim and not mistakes:
        return bundle
    mistakes += _table_mistakes(bundle)
    if study.wording and study.wording in texts:
        mistakes += wording_mistakes(study.wording, texts[study.wording])
    mistakes = mistakes or located(_missing_files(bundle))
    mistakes = mistakes or located(material_problems(bundle))
    mistakes = mistakes or located(panel_rule_problems(bundle))
    mistakes = mistakes or located(rule_mistakes(bundle))
    if not frozen:
        mistakes = mistakes or located(example_problems(bundle))
        mistakes = mistakes or located(_new_mistakes(bundle, published))
        mistakes += [*page_mistakes(bundle), *located(label_problems(bundle))]
    if not mistakes:
        unfit = plan_problems(study.analysis, bundle.outline(), frozen)
        mistakes = located([(("analysis", *where), text) for where, text in unfit])
        mistakes = mistakes or located(learning_problems(bundle))
    mistakes += [] if frozen else located(consent_problems(bundle))
    if mistakes:
        raise InvalidStudy(mistakes)
    return replace(bundle, warnings=warnings(bundle))


def _methods_of(published: Published, slug: str) -> Mapping[str, Method]:
    with suppress(MissingPlugin):
        if before := published(slug):
            return before.methods
    return {}


def _new_mistakes(bundle: Bundle, published: Published) -> list[Mistake]:
    """Those that no new study may have. A study that was published with one can still be amended, and is warned."""

    def mistakes(of: Bundle) -> list[tuple[object, Mistake]]:
        return [*leaked_predictions(of), *unnamed(of), *unfilled(of), *misleading(of)]

    found, known = [*mistakes(bundle), *ambiguous_sets(bundle)], []
    with suppress(MissingPlugin):
        if found and (before := published(bundle.slug)):
            # A clip set that stays as it was is excused as a whole, since its old files cannot be looked into.
            known = [*(what for what, _ in mistakes(before)), *set_identities(before).values()]
    return [mistake for what, mistake in found if what not in known]


def _schema_mistakes(data: Any) -> list[Mistake]:
    """Of the study file alone, so a survey in a file of its own counts as right."""
    survey_files.include(data, lambda *_: yamltext.Document("demographics"))
    return validate(StudyFile, data)[1]


def _read_texts(bundle: Bundle, unsaved: Mapping[str, str]) -> Iterator[Problem]:
    named = [(entry.path, entry.step.text_file, None) for entry in bundle.study.entries if entry.step.text_file]
    named += [(("wording",), bundle.study.wording, None)] if bundle.study.wording else []
    tables = [(("clips", name), file, clips) for name, clips in bundle.study.clips.items() for file in clips.tables()]
    for where, file, clips in (*named, *tables):
        if file in unsaved:
            bundle.texts[file] = unsaved[file]
            continue
        try:
            path = inside(bundle.folder, file)
            if clips and is_workbook(file):
                check_media(bundle.folder, file)
                bundle.texts[file] = workbook_text(path, clips.headings, MAX_TEXT_BYTES)
                continue
            if clips and path.stat().st_size > MAX_TEXT_BYTES and (advice := clips.oversize_advice()):
                raise StudyError(f"{file} is larger than {MAX_TEXT_BYTES // 1000:,} kB. {advice}")
            bundle.texts[file] = read_text(path, MAX_TEXT_BYTES)
        except StudyError as error:
            yield where, str(error)


def _make_listings(bundle: Bundle, folder: Path) -> Iterator[Mistake]:
    for name, clips in bundle.study.clips.items():
        try:
            bundle.texts.update(clips.listings(folder))
        except StudyError as error:
            yield from (replace(one, path=("clips", name, clips.key)) for one in error.mistakes)


def _find_agents(bundle: Bundle, folder: Path | None) -> Iterator[Problem]:
    named: list[tuple[keys.Path, str | None]] = []
    for name, clips in bundle.study.clips.items():
        named += [(("clips", name, *where), agent) for where, agent in clips.named_agents()]
    for place, factor in enumerate(bundle.study.conditions):
        named += [(("conditions", place, "levels", name, "agent"), v.agent) for name, v in factor.levels.items()]
    for where, agent in named:
        try:
            if agent is not None:
                bundle.cards[agent] = packed_agents.find(agent, bundle.folder, folder)
        except AgentError as error:
            yield where, str(error)


def _table_mistakes(bundle: Bundle) -> Iterator[Mistake]:
    for clips in bundle.study.clips.values():
        for file in clips.tables() if bundle.texts.keys() >= {*clips.tables()} else ():
            try:
                clips.check_table(file, bundle.materials)
            except StudyError as error:
                yield from (one.in_file(file) for one in error.mistakes)


def _missing_files(bundle: Bundle) -> Iterator[Problem]:
    for name, clips in bundle.study.clips.items():
        for file in () if clips.checks_files else clips.files(bundle.materials):
            try:
                check_media(bundle.folder, file)
            except StudyError as error:
                yield ("clips", name), str(error)
    try:
        for file in bundle.imported_files:
            check_media(bundle.folder, file)
    except StudyError as error:
        yield ("conditions",), str(error)
