"""Runs the cells of `docs/python.md`, and compares what they print with what the page states."""

import doctest
import re
import shutil

import csa

CELL = re.compile(r"```python\n(.*?)```\n(?:```text\n(.*?)```\n)?", re.DOTALL)


def test_each_cell_prints_what_stands_under_it(checkout, capsys):
    shutil.copytree(checkout / "examples", "examples")
    page = (checkout / "docs/python.md").read_text(encoding="utf-8")
    cells = CELL.findall(page)
    assert len(cells) == page.count("```python") > 0
    variables = {}
    for code, stated in cells:
        exec(code, variables)
        assert capsys.readouterr().out == stated, code


def test_the_example_in_the_docstring():
    failed, attempted = doctest.testmod(csa)
    assert attempted > 0
    assert failed == 0
