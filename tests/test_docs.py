"""Every example in the README and the manual runs, and every link leads somewhere."""

import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import tikhonov as tk
from tikhonov import formulations
from tikhonov.cli import build_parser, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
over_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def run_command(line):
    expected = re.search(r"# exits (\d)", line)
    words = shlex.split(line, comments=True)
    if {"|", ">", "<"} & set(words):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        code = subprocess.run(line, shell=True, env=os.environ | {"PATH": path}).returncode
    else:
        code = main(words[1:])
    assert code == (int(expected[1]) if expected else 0), line


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": __name__}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("tikhonov "):
                run_command(line)


@over_pages
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    offered = {name: getattr(formulations, name) for name in formulations.__all__}
    builders = [
        name
        for name, value in offered.items()
        if inspect.isfunction(value) and value.__annotations__["return"] is formulations.Formulation
    ]
    assert "dual" in builders
    assert [name for name in (*tk.__all__, *builders) if name not in page] == []


def test_the_command_line_page_names_every_flag():
    page = (ROOT / "docs" / "cli.md").read_text("utf-8")
    commands = build_parser()._subparsers._group_actions[0].choices
    flags = {f for c in commands.values() for a in c._actions for f in a.option_strings} - {"-h"}
    assert sorted(name for name in {*flags, *commands} if name not in page) == []


def test_the_files_that_the_architecture_page_names_exist():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`(\w+/[\w/.]*)`", page)
    assert len(paths) > 30
    assert [p for p in paths if not ((ROOT / p).exists() or (ROOT / "tikhonov" / p).exists())] == []
