"""The Method as Markdown, as LaTeX, and its references as BibTeX. Whatever a user wrote stays text."""

import re
from collections.abc import Iterator, Sequence

from analysis.references import BY_LABEL, CITATION
from analysis.report import latex
from analysis.report.paper.sections import MethodSection, Subsection
from analysis.report.table import ReportTable

SYMBOL = re.compile(r"(?<![\w“'])([FMNnp]|SD)(?=\(\d| [=<>] )")
MARKUP = re.compile(r"[\\`*_<>|$~#^@]|&(?=\S)|\](?=[(\[:{])")
# What pdfLaTeX sets by itself: ASCII, the Latin letters of its T1 encoding, and usual punctuation.
UNSETTABLE = re.compile(r"[^\0-\x7f\xa0-\u017e–—‘’„…€]|[ĦħĸĿŀŉŦŧ]")


def as_markdown(method: MethodSection) -> str:
    blocks = ["## Method"]
    for part in method.parts:
        tables = ["Table 1"] * len(part.tables)
        figures = [f"Figure {number}" for number, _ in enumerate(part.figures, 1)]
        *first, last = map(_markdown, part.paragraphs)
        blocks += [f"### {part.heading}", *first, last + _pointers(tables, figures)]
        for name, table in zip(tables, part.tables, strict=True):
            blocks += [f"**{name}.** {_markdown(_caption(table, method))}", _markdown_table(table)]
        for name, figure in zip(figures, part.figures, strict=True):
            blocks += [f"![{name}]({figure.name}.png)", f"**{name}.** {_markdown(figure.caption)}"]
    references = [*(work.entry for work in method.works), *method.own_citations]
    blocks += ["## References", *map(_markdown, sorted(references))] if references else []
    return "\n\n".join(blocks) + "\n"


def as_latex(method: MethodSection) -> str:
    blocks = [r"% Needs \usepackage{booktabs,graphicx,natbib} and \bibliography{method}.", r"\section{Method}"]
    return "\n\n".join([*blocks, *(block for part in method.parts for block in _latex_part(part, method))]) + "\n"


def as_bibtex(method: MethodSection) -> str:
    """A citation that a plugin or a survey gave is kept as it was written, for the researcher to complete."""
    own = (latex.escaped(re.sub("[{}]", "", text)) for text in method.own_citations)
    notes = [f"@misc{{own{number},\n  key = {{own}},\n  note = {{{text}}},\n}}\n" for number, text in enumerate(own, 1)]
    return "\n".join([*(work.bibtex for work in method.works), *notes])


def preview(method: MethodSection, tex: str, tables: dict[str, str]) -> str:
    """A whole document, with the report's `tables` by name. A sign that pdfLaTeX lacks becomes a question mark."""
    title = latex.breakable(method.title)
    lacking = sorted(set(UNSETTABLE.findall("".join([title, tex, *tables.values()]))))
    lines = [
        "% pdflatex preview && bibtex preview && pdflatex preview && pdflatex preview",
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage{lmodern,booktabs,graphicx,natbib}",
        *(rf"\DeclareUnicodeCharacter{{{ord(sign):04X}}}{{?}}" for sign in lacking),
        rf"\title{{{title}}}\author{{}}\date{{}}",
        r"\begin{document}\maketitle\sloppy",
        r"\input{method}",
        *[r"\bibliographystyle{apalike}\bibliography{method}"] * bool(method.works),
        *(r"\clearpage" * (place % 4 == 0) + rf"\input{{../tables/{name}}}" for place, name in enumerate(tables)),
        r"\end{document}",
    ]
    return "\n".join([*lines, ""])


def _pointers(tables: Sequence[str], figures: Sequence[str]) -> str:
    named = (" to " if len(figures) > 2 else " and ").join(dict.fromkeys([*figures[:1], *figures[-1:]]))
    shown = f" {named} {'show' if len(figures) > 1 else 'shows'} examples of what participants saw." * bool(figures)
    return "".join(f" {table} describes the sample." for table in tables) + shown


def _caption(table: ReportTable, method: MethodSection) -> str:
    return "Simulated participants. " * method.simulated + table.caption


def _markdown(text: str) -> str:
    pieces = (MARKUP.sub(r"\\\g<0>", piece) for piece in SYMBOL.split(" ".join(text.split())))
    return re.sub(r"^(\d*)([-+.)]) ", r"\1\\\2 ", "*".join(pieces))  # or it would start a list


def _markdown_table(table: ReportTable) -> str:
    top, *body = (f"| {' | '.join(map(_markdown, row))} |" for row in (table.header, *table.rows))
    return "\n".join([top, "|---" + "|--:" * (len(table.header) - 1) + "|", *body])


def _latex_part(part: Subsection, method: MethodSection) -> Iterator[str]:
    tables = [rf"Table~\ref{{tab:{table.name}}}" for table in part.tables]
    figures = [rf"Figure~\ref{{fig:{figure.name}}}" for figure in part.figures]
    *first, last = map(_latex, part.paragraphs)
    yield from (rf"\subsection{{{part.heading}}}", *first, last + _pointers(tables, figures))
    yield from (table.latex(simulated=method.simulated) for table in part.tables)
    for figure in part.figures:
        picture = rf"\includegraphics[width=\linewidth,height=0.7\textheight,keepaspectratio]{{{figure.name}.pdf}}"
        caption = rf"\caption{{{latex.breakable(figure.caption)}}}\label{{fig:{figure.name}}}"
        yield "\n".join([r"\begin{figure*}", r"\centering", picture, caption, r"\end{figure*}"])


def _latex(paragraph: str) -> str:
    def words(text: str) -> str:
        pieces = enumerate(SYMBOL.split(text))
        return "".join(rf"\emph{{{piece}}}" if at % 2 else latex.breakable(piece, 24) for at, piece in pieces)

    pieces = enumerate(CITATION.split(paragraph))
    return "".join(rf"\citep{{{BY_LABEL[piece].key}}}" if at % 2 else words(piece) for at, piece in pieces)
