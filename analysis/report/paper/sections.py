"""What the Method says, whatever it is then written in."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import ValidationError

from analysis.data.cautions import blind_scores
from analysis.data.dataset import Dataset
from analysis.data.description import DESCRIPTION_NAME, STIMULI, StudyDescription, labelled
from analysis.errors import AnalysisError
from analysis.phrases import counted, percent
from analysis.plan.methods_text import block_sentences, survey_sentences
from analysis.reading.export import MAX_MANIFEST_BYTES, inside
from analysis.references import Publication, cited_in
from analysis.report import prose
from analysis.report.paper import people, protocols, stimuli
from analysis.report.paper.stimuli import StimulusFigure
from analysis.report.table import ReportTable
from analysis.results.analysing import Results

UNDESCRIBED = "[This export does not describe its materials and procedure. Export the study again to get them.]"
SIMULATED = (
    "The participants are simulated, and the results say nothing about people. "
    "[Nobody was recruited or paid. What follows is worded as for a real study.]"
)


@dataclass(frozen=True)
class Subsection:
    heading: str
    paragraphs: tuple[str, ...]
    tables: tuple[ReportTable, ...] = ()
    figures: tuple[StimulusFigure, ...] = ()


@dataclass(frozen=True)
class MethodSection:
    title: str  # the study's
    simulated: bool
    parts: tuple[Subsection, ...]
    own_citations: tuple[str, ...] = ()  # of plugins and surveys, which only the researcher can complete
    protocol: str = ""  # the one that Materials and Procedure describe

    @property
    def figures(self) -> list[StimulusFigure]:
        return [figure for part in self.parts for figure in part.figures]

    @property
    def works(self) -> list[Publication]:
        return cited_in(paragraph for part in self.parts for paragraph in part.paragraphs)


def method_section(results: Results) -> MethodSection:
    data, study = results.data, _description(results.data)
    plain, background = prose.methods(results, study.meanings if study else {}), people.Background.read(data, study)
    first = [*[SIMULATED] * data.simulated, *protocols.recruitment(results, study), plain["Participants"]]
    second = [*people.sentences(background), *protocols.pay(results, study)]
    second.append("[Name the ethics committee that approved the study.]")
    tables = (background.table(),) if background else ()
    who = Subsection("Participants", (" ".join(first), " ".join(second)), tables)
    design = [plain["Design"], *protocols.assignment(results)]
    if study:
        checks = " ".join([*_checks(data, study), *survey_sentences(data.design)])
        figures = tuple(stimuli.figures(study.figures, data.source, data.plan.labels))
        materials = (" ".join(protocols.departures(results, study)), *study.materials, checks)
        middle = [
            Subsection("Design", _paragraphs(data, " ".join([*design, *study.dealing]))),
            Subsection("Materials", _paragraphs(data, *materials), figures=figures),
            Subsection("Procedure", _paragraphs(data, *study.procedure)),
        ]
    elif data.manifest:
        design += [*block_sentences(data.design), *survey_sentences(data.design)]
        middle = [Subsection("Design", _paragraphs(data, " ".join(design), UNDESCRIBED))]
    else:
        middle = [Subsection("Design", (" ".join(design),))]
    analysis = Subsection("Analysis", (plain["Analysis"],))
    own = (*(study.citations if study else ()), *(citation.source for citation in data.design.citations))
    parts = tuple(part for part in (who, *middle, analysis) if part.paragraphs)
    return MethodSection(data.title, data.simulated, parts, tuple(dict.fromkeys(own)), study.protocol if study else "")


def _paragraphs(data: Dataset, *texts: str) -> tuple[str, ...]:
    return tuple(labelled(text, data.plan.labels) for text in texts if text)


def _description(data: Dataset) -> StudyDescription | None:
    """An export need not have one."""
    if data.manifest is None or not (path := inside(data.source, DESCRIPTION_NAME)).is_file():
        return None
    try:
        with path.open("rb") as file:
            study = StudyDescription.model_validate_json(file.read(MAX_MANIFEST_BYTES))
    except ValidationError as error:
        raise AnalysisError(f"{path} is damaged. Export the study again, or delete that file.") from error
    terms = {protocol or data.manifest.in_force: its for protocol, its in study.terms.items()}
    return study.model_copy(update={"protocol": study.protocol or data.manifest.in_force, "terms": terms})


def _checks(data: Dataset, study: StudyDescription) -> Iterator[str]:
    """The manifest tells of the clips in force, which may not be those that are described."""
    manifest = data.manifest
    if not manifest or ((terms := study.terms.get(manifest.in_force)) and STIMULI in terms.differences):
        return
    if manifest.rejected_clips:
        yield f"The researchers rejected {counted(manifest.rejected_clips, 'clip')}, and the search replaced each."
    for clips, scores in blind_scores(data).items():
        rule = max(scores, key=scores.__getitem__)
        yield (
            f"In the set “{clips}”, the best of the simple rules that were tried got {percent(scores[rule])} right "
            f"without any explanation: {rule}."
        )
