"""What the Method says, whatever it is then written in."""

from dataclasses import dataclass

from pydantic import ValidationError

from analysis.data.cautions import blind_scores
from analysis.data.dataset import Dataset
from analysis.data.description import DESCRIPTION_NAME, StudyDescription
from analysis.errors import AnalysisError
from analysis.plan.methods_text import survey_sentences
from analysis.reading.export import MAX_MANIFEST_BYTES, inside
from analysis.references import Publication, cited_in
from analysis.report import prose
from analysis.report.paper import people, stimuli
from analysis.report.paper.stimuli import StimulusFigure
from analysis.report.table import ReportTable
from analysis.results.analysing import Results

HOLM = "Holm's correction"
UNDESCRIBED = "[This export does not describe its materials and procedure. Export the study again to get them.]"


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

    @property
    def figures(self) -> list[StimulusFigure]:
        return [figure for part in self.parts for figure in part.figures]

    @property
    def works(self) -> list[Publication]:
        return cited_in(paragraph for part in self.parts for paragraph in part.paragraphs)


def method_section(results: Results) -> MethodSection:
    data, plain = results.data, prose.methods(results)
    study = _description(data)
    background = people.Background.read(data, study)
    tables = (background.table(),) if background else ()
    who = Subsection("Participants", people.paragraphs(results, plain["Participants"], background, study), tables)
    middle = [Subsection("Design", (plain["Design"], *[UNDESCRIBED] * (data.manifest is not None)))]
    if study:
        checks = " ".join([*_blind_rules(data), *survey_sentences(data.design)])
        figures = tuple(stimuli.figures(study.figures, data.source))
        middle = [
            Subsection("Design", (study.design,)),
            Subsection("Materials", (*study.materials, *filter(None, [checks])), figures=figures),
            Subsection("Procedure", study.procedure),
        ]
    analysis = Subsection("Analysis", (plain["Analysis"].replace(HOLM, f"{HOLM} (Holm, 1979)", 1),))
    own = (*(study.citations if study else ()), *(citation.source for citation in data.design.citations))
    parts = tuple(part for part in (who, *middle, analysis) if part.paragraphs)
    return MethodSection(data.title, data.simulated, parts, tuple(dict.fromkeys(own)))


def _description(data: Dataset) -> StudyDescription | None:
    """An export need not have one."""
    if data.manifest is None or not (path := inside(data.source, DESCRIPTION_NAME)).is_file():
        return None
    try:
        with path.open("rb") as file:
            return StudyDescription.model_validate_json(file.read(MAX_MANIFEST_BYTES))
    except ValidationError as error:
        raise AnalysisError(f"{path} is damaged. Export the study again, or delete that file.") from error


def _blind_rules(data: Dataset) -> list[str]:
    best = {clips: max(scores.items(), key=lambda rule: rule[1]) for clips, scores in blind_scores(data).items()}
    return [
        f"In the set “{clips}”, the best simple rule that needs no explanation (“{rule}”) got {share:.0%} right."
        for clips, (rule, share) in best.items()
    ]
