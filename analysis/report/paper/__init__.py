"""A Method section to paste into a paper: as Markdown, as LaTeX with its references, and with its figures."""

from analysis.data.description import supplement_name
from analysis.reading.export import inside
from analysis.report.paper import typesetting
from analysis.report.paper.sections import MethodSection
from analysis.results.analysing import Results

FOLDER = "method"
MAX_SUPPLEMENT_BYTES = 2**28


def paper_files(results: Results, method: MethodSection, tables: dict[str, str]) -> dict[str, str | bytes]:
    """By their paths in the report. `tables` are the report's own in LaTeX, which the preview shows too."""
    tex = typesetting.as_latex(method)
    files: dict[str, str | bytes] = {
        "method.md": typesetting.as_markdown(method),
        "method.tex": tex,
        "method.bib": typesetting.as_bibtex(method),
        "preview.tex": typesetting.preview(method, tex, tables),
    }
    for figure in method.figures:
        files |= {f"{figure.name}.pdf": figure.pdf, f"{figure.name}.png": figure.png}
    if manifest := results.data.manifest:
        described = method.protocol or manifest.in_force
        for protocol in dict.fromkeys((manifest.in_force, *manifest.protocols)):
            path = inside(results.data.source, supplement_name(protocol))
            if protocol.isalnum() and path.is_file() and path.stat().st_size <= MAX_SUPPLEMENT_BYTES:
                files["supplement.html" if protocol == described else path.name] = path.read_bytes()
    return {f"{FOLDER}/{name}": content for name, content in files.items()}
