import csv
import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.scored import HOSTILE

from sedflow.reporting.formats import latex, markdown, write_formats
from sedflow.reporting.sheet import BLANK, Figure, Heading, Sheet

ASCII = "".join(map(chr, range(33, 127)))


def sheet_of(text):
    return Sheet.of(text, [{"Class": text, Heading("F1", text): Figure(1)}], [text])


@settings(derandomize=True, deadline=None)
@given(st.text(ASCII + "é \n", min_size=1).filter(str.strip) | st.sampled_from([HOSTILE, "1. a"]))
def test_markdown_shows_any_text_as_it_is(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown(sheet_of(text)))
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inlines for child in children} == {"text"}
    shown = ["".join(child.content for child in children) for children in inlines]
    text = " ".join(text.split())
    assert shown == [text, "Class", f"F1, {text}", text, "1", text]


@pytest.mark.parametrize("text", ["=cmd|' /C calc'!A0", "@SUM(1)", "+a", HOSTILE])
def test_no_cell_of_a_spreadsheet_is_a_formula(tmp_path, text):
    write_formats(tmp_path, "t", sheet_of(text))
    with (tmp_path / "t.tsv").open(encoding="utf-8", newline="") as file:
        header, row = csv.reader(file, delimiter="\t")
    assert not any(cell.startswith(tuple("=+-@")) for cell in header + row)
    assert row[0].removeprefix("'") == text


def test_figures_in_each_format(tmp_path):
    figures = [Figure(-0.014, 2, True, (-0.2, 0.1)), Figure(-0.001, 2, True), BLANK]
    sheet = Sheet.of("T", [{"ER": figure} for figure in figures], [])
    write_formats(tmp_path, "t", sheet)
    assert (tmp_path / "t.tsv").read_text().splitlines() == [
        "ER\tER, low\tER, high\tNotes on the table",
        "-0.01\t-0.2\t0.1\t",
        "0.0\t\t\t",
        "\t\t\t",
    ]
    assert "| -0.01 [-0.20, +0.10] |\n| +0.00 |\n| \N{EN DASH} |" in markdown(sheet)
    assert r"$-$0.01 {\scriptsize[$-$0.20, +0.10]} \\" in latex(sheet)


def test_latex_escapes_a_hostile_label():
    assert r"\textless{}b\textgreater{}=cmd\textbar{}\textquotedbl{}é" in latex(sheet_of(HOSTILE))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_whatever_the_labels(tmp_path):
    texts = (HOSTILE, ASCII, r"\stop", "[1]", "*", "† a\n\nb")
    lines = [{"Class": text, Heading("F1", text): Figure(1, interval=(0, 2))} for text in texts]
    table = latex(Sheet.of(ASCII, lines, list(texts)))
    packages = "".join(re.findall(r"\\usepackage\S*}", table.splitlines()[0]))
    document = rf"\documentclass{{article}}{packages}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
