"""A sheet as TSV, Markdown and LaTeX. In each, a user's text stays text."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from sedflow.io.files import write_text
from sedflow.io.tsv import write_tsv
from sedflow.reporting.sheet import Cell, Figure, Sheet

_MARKDOWN = str.maketrans({mark: "\\" + mark for mark in "\\`*_[]<>|&~$#"})
_LIST_MARK = re.compile(r"^(\d*)(?=[-+.)])")  # would start a list within the list of notes
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # Braces keep these from forming a ligature, or an option of the line break before them.
    | {mark: "{" + mark + "}" for mark in "[]*-"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
    }
)


def write_formats(folder: Path, name: str, sheet: Sheet) -> None:
    write_tsv(folder / f"{name}.tsv", *_spreadsheet(sheet))
    write_text(folder / f"{name}.md", markdown(sheet))
    write_text(folder / f"{name}.tex", latex(sheet))


def markdown(sheet: Sheet) -> str:
    def line(cells: Iterable[Cell]) -> str:
        shown = (str(c) if isinstance(c, Figure) else _escape(c, _MARKDOWN) for c in cells)
        return f"| {' | '.join(shown)} |"

    lines = [f"## {_escape(sheet.title, _MARKDOWN)}", "", line(map(str, sheet.headings))]
    lines.append(line("--:" if numeric else ":--" for numeric in sheet.numeric))
    lines += map(line, sheet.cells)
    notes = (_LIST_MARK.sub(r"\1\\", _escape(note, _MARKDOWN)) for note in sheet.notes)
    lines += ["", *(f"- {note}" for note in notes)]
    return "\n".join(lines) + "\n"


def latex(sheet: Sheet) -> str:
    columns = "".join("r" if numeric else "l" for numeric in sheet.numeric)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_escape(sheet.title, _LATEX)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *_latex_header(sheet),
        r"\midrule",
        *(_latex_line(map(_latex_cell, line)) for line in sheet.cells),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright\footnotesize",
        *(_escape(note, _LATEX) + r"\par" for note in sheet.notes),
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def plain_text(sheet: Sheet) -> str:
    """For a terminal, without the notes."""
    table: list[Iterable[object]] = [sheet.headings, *sheet.cells]
    rows = [[_escape(str(cell), {}) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if numeric else str.ljust for numeric in sheet.numeric]
    lines = (zip(pads, row, widths, strict=True) for row in rows)
    padded = ("  ".join(pad(text, width) for pad, text, width in line) for line in lines)
    return "\n".join([sheet.title, *(line.rstrip() for line in padded)]) + "\n"


def _escape(text: str, marks: dict[int, str]) -> str:
    return " ".join(text.split()).translate(marks)


def _latex_line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_header(sheet: Sheet) -> list[str]:
    names: list[str] = []
    rules: list[str] = []
    details: list[str] = []
    for name, under in sheet.spans:
        text = _latex_cell(name)
        names.append(rf"\multicolumn{{{len(under)}}}{{c}}{{{text}}}" if under else text)
        if under:
            rules.append(rf"\cmidrule(lr){{{len(details) + 1}-{len(details) + len(under)}}}")
        details += map(_latex_cell, under or [""])
    return [_latex_line(names), *(["".join(rules), _latex_line(details)] if rules else [])]


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return _escape(cell, _LATEX)
    interval = rf" {{\scriptsize{cell.interval_text}}}" if cell.interval_text else ""
    return (cell.value_text + interval).replace("-", "$-$")


def _spreadsheet(sheet: Sheet) -> tuple[list[str], list[list[str | float]]]:
    """One number a cell. The notes fill the top cell of a last column, so no row is added."""
    columns: dict[str, list[str | float]] = {}
    for heading, cells in zip(sheet.headings, zip(*sheet.cells, strict=True), strict=True):
        columns[str(heading)] = [c if isinstance(c, str) else _number(c, c.value) for c in cells]
        if any(isinstance(cell, Figure) and cell.interval for cell in cells):
            for end, name in enumerate(("low", "high")):
                columns[f"{heading}, {name}"] = [_bound(cell, end) for cell in cells]
    columns["Notes on the table"] = [" ".join(sheet.notes), *[""] * (len(sheet.cells) - 1)]
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)]


def _bound(cell: Cell, end: int) -> str | float:
    return _number(cell, cell.interval[end]) if isinstance(cell, Figure) and cell.interval else ""


def _number(figure: Figure, number: float) -> str | float:
    if math.isnan(number):
        return ""
    return round(number, figure.decimals or None) + 0  # adding zero turns -0.0 into 0.0
