"""Runs the `python` and `sh` examples of each page in order. Blocks marked `text` are not run.

In the README and the tutorials a `text` block is an excerpt of what the example before it printed, in which a line of
`...` stands for lines left out.

`released` holds the examples of each release as they were published. They guard names and signatures, so only a
learned label or rule number in them may ever be changed.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import prerequisites
import pytest

ROOT = Path(__file__).parents[1]
README, TUTORIALS = ROOT / "README.md", sorted((ROOT / "docs" / "tutorials").glob("*.md"))
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
RELEASED = ROOT / "tests" / "released"
SCRIPTS = [*sorted((ROOT / "examples").glob("*.py")), *sorted(RELEASED.glob("*/*.py"))]


def blocks(page):
    return re.findall(r"^```(python|sh|text)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def examples(page):
    """The blocks to run, and those to compare."""
    return [(language, code) for language, code in blocks(page) if language != "text" or page in (README, *TUTORIALS)]


def runnable(page):
    return tuple(block for block in blocks(page) if block[0] != "text")


def assert_excerpt(shown, printed):
    lines = (r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + r" *\n" for line in shown.splitlines())
    if not re.search("^" + "".join(lines), printed, re.M):
        pytest.fail(f"The page shows\n\n{shown}\nbut the example prints\n\n{printed}", pytrace=False)


def distinct(paths, content):
    """An example that has not changed since its release runs only once, under the last of its paths."""
    by_content = {content(path): path for path in paths if content(path)}
    return [pytest.param(path, id=path.relative_to(ROOT).as_posix()) for path in by_content.values()]


@pytest.mark.parametrize("page", distinct([*sorted(RELEASED.glob("*/*.md")), *PAGES], runnable))
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if any("\ncc " in code for _, code in examples(page)):
        prerequisites.program("cc")
    names, printed = {}, ""
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            result = subprocess.run(["bash", "-euo", "pipefail", "-c", code], capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            printed = result.stdout
        else:
            assert_excerpt(code, printed)


def test_the_manuals_curve_of_the_power_plant_is_the_one_that_is_learned(run, data_dir):
    shown = next(code for language, code in blocks(ROOT / "docs" / "compact.md") if language == "text")
    _, rows = (data_dir / "uci" / "power_plant.csv").read_text().split("\n", 1)
    table = f"temperature,vacuum,pressure,humidity,output\n[C],[cmHg],[mbar],[%],[MW]\n{rows}"
    assert_excerpt(shown, run("fit", "-", "--target", "output", stdin=table).stdout)


@pytest.mark.parametrize("shown", ["a 1\nc 3\n", "a 1\n...\nc 4\n", "c 3\n...\na 1\n", "a\n", "1\n"])
def test_an_excerpt_has_whole_lines_in_their_order(shown):
    assert_excerpt("a 1\n...\nc 3\n", "a 1\nb 2\nc 3\nd 4\n")
    with pytest.raises(pytest.fail.Exception, match="but the example prints"):
        assert_excerpt(shown, "a 1\nb 2\nc 3\nd 4\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("script", distinct(SCRIPTS, Path.read_bytes))
def test_example_scripts_run(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(script, run_name="__main__")
    assert "IF " in capsys.readouterr().out
