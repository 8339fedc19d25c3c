"""The works that a Method section may cite. Readable without pandas.

Sentences cite in plain words, as in "(Clark, 1973)". The writers of Markdown and LaTeX look for those words.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from analysis.phrases import listed

AAAI = "Proceedings of the AAAI Conference on Artificial Intelligence"
ICML = "International Conference on Machine Learning"


@dataclass(frozen=True)
class Publication:
    authors: str  # as BibTeX has them
    year: int
    title: str
    journal: str = ""
    booktitle: str = ""
    volume: str = ""
    pages: str = ""
    arxiv: str = ""

    @property
    def surnames(self) -> list[str]:
        return [author.partition(",")[0] for author in self.authors.split(" and ")]

    @property
    def key(self) -> str:
        return f"{self.surnames[0].lower()}{self.year}"

    @property
    def label(self) -> str:
        """In APA style, without the parentheses."""
        names = self.surnames
        return f"{' & '.join(names) if len(names) < 3 else f'{names[0]} et al.'}, {self.year}"

    @property
    def entry(self) -> str:
        """For a list of references."""
        names = [re.sub(r"(?<=, ).*", _initials, author) for author in self.authors.split(" and ")]
        where = ", ".join(filter(None, (self.journal or self.booktitle, self.volume, self.pages.replace("--", "–"))))
        who = listed(names, "&").replace(" & others", " et al.").replace(" & ", ", & ")
        parts = (f"{who} ({self.year})", self.title, where)
        return " ".join(f"{part}." for part in (*parts, self.arxiv and f"arXiv:{self.arxiv}") if part)

    @property
    def bibtex(self) -> str:
        kind = "article" if self.journal else "inproceedings" if self.booktitle else "misc"
        fields = {"author": self.authors, "title": f"{{{self.title}}}", "year": str(self.year)}
        fields |= {name: getattr(self, name) for name in ("journal", "booktitle", "volume", "pages")}
        fields["note"] = self.arxiv and f"arXiv:{self.arxiv}"
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        return f"@{kind}{{{self.key},\n{lines}}}\n"


def _initials(given: re.Match[str]) -> str:
    return " ".join(f"{name[0]}." for name in given[0].split())


WORKS = (
    Publication(
        "Amir, Dan and Amir, Ofra",
        2018,
        "HIGHLIGHTS: Summarizing agent behavior to people",
        booktitle="International Conference on Autonomous Agents and Multiagent Systems",
        pages="1168--1176",
    ),
    Publication(
        "Amitai, Yotam and Amir, Ofra",
        2022,
        "“I don't think so”: Summarizing policy disagreements for agent comparison",
        booktitle=AAAI,
        volume="36",
        pages="5269--5276",
        arxiv="2102.03064",
    ),
    Publication(
        "Amitai, Yotam and Septon, Yael and Amir, Ofra",
        2024,
        "Explaining reinforcement learning agents through counterfactual action outcomes",
        booktitle=AAAI,
        volume="38",
        arxiv="2312.11118",
    ),
    Publication(
        "Bellemare, M. G. and Naddaf, Y. and Veness, J. and Bowling, M.",
        2013,
        "The Arcade Learning Environment: An evaluation platform for general agents",
        journal="Journal of Artificial Intelligence Research",
        volume="47",
        pages="253--279",
    ),
    Publication(
        "Clark, Herbert H.",
        1973,
        "The language-as-fixed-effect fallacy: A critique of language statistics in psychological research",
        journal="Journal of Verbal Learning and Verbal Behavior",
        volume="12",
        pages="335--359",
    ),
    Publication(
        "Greydanus, Sam and Koul, Anurag and Dodge, Jonathan and Fern, Alan",
        2018,
        "Visualizing and understanding Atari agents",
        booktitle=ICML,
        arxiv="1711.00138",
    ),
    Publication(
        "Holm, Sture",
        1979,
        "A simple sequentially rejective multiple test procedure",
        journal="Scandinavian Journal of Statistics",
        volume="6",
        pages="65--70",
    ),
    Publication(
        "Iyer, Rahul and Li, Yuezhang and Li, Huao and Lewis, Michael and Sundar, Ramitha and Sycara, Katia",
        2018,
        "Transparency and explanation in deep reinforcement learning neural networks",
        booktitle="Proceedings of the AAAI/ACM Conference on AI, Ethics, and Society",
        pages="144--150",
        arxiv="1809.06061",
    ),
    Publication(
        "Puri, Nikaash and Verma, Sukriti and Gupta, Piyush and Kayastha, Dhruv and Deshmukh, Shripad and "
        "Krishnamurthy, Balaji and Singh, Sameer",
        2020,
        "Explain your move: Understanding agent actions using specific and relevant feature attribution",
        booktitle="International Conference on Learning Representations",
        arxiv="1912.12191",
    ),
    Publication(
        "Selvaraju, Ramprasaath R. and Cogswell, Michael and Das, Abhishek and Vedantam, Ramakrishna and Parikh, Devi "
        "and Batra, Dhruv",
        2017,
        "Grad-CAM: Visual explanations from deep networks via gradient-based localization",
        booktitle="IEEE International Conference on Computer Vision",
        pages="618--626",
        arxiv="1610.02391",
    ),
    Publication(
        "Sieusahai, Alexander and Guzdial, M.",
        2021,
        "Explaining deep reinforcement learning agents in the Atari domain through a surrogate model",
        booktitle=f"{AAAI} and Interactive Digital Entertainment",
        volume="17",
        pages="82--90",
        arxiv="2110.03184",
    ),
    Publication(
        "Sigrist, Fabio",
        2022,
        "Gaussian process boosting",
        journal="Journal of Machine Learning Research",
        volume="23",
        pages="1--46",
    ),
    Publication(
        "Sundararajan, Mukund and Taly, Ankur and Yan, Qiqi",
        2017,
        "Axiomatic attribution for deep networks",
        booktitle=ICML,
        pages="3319--3328",
        arxiv="1703.01365",
    ),
    Publication(
        "Towers, Mark and Kwiatkowski, Ariel and Terry, Jordan and others",
        2024,
        "Gymnasium: A standard interface for reinforcement learning environments",
        arxiv="2407.17032",
    ),
)
BY_LABEL = {work.label: work for work in WORKS}
CITATION = re.compile(rf"\(({'|'.join(map(re.escape, BY_LABEL))})\)")


def cite(citation: str) -> str:
    """A record's `citation` as it stands in a sentence, with a space before it. One that is not among `WORKS` stays as
    its author wrote it, but for the parentheses around it or its year."""
    citation = re.sub(r",? *\((\d{4}[a-z]?)\)", r", \1", re.sub(r"^\(([^()]*)\)$", r"\1", citation.strip()))
    known = next((work.label for work in WORKS if work.arxiv and work.arxiv in citation), citation)
    return f" ({known})" if known else ""


def cited_in(texts: Iterable[str]) -> list[Publication]:
    labels = {label for text in texts for label in CITATION.findall(text)}
    return [work for work in WORKS if work.label in labels]
