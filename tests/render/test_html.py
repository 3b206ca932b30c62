"""The page, in Chromium: a harness page holds it in frames of a phone's and a desk's width."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tikhonov.report import Report

MEASURE = """<!doctype html><pre id="out"></pre>
<iframe width="360" src="report.html"></iframe><iframe width="1200" src="report.html"></iframe>
<script>
onload = () => out.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(f => {
  const page = f.contentDocument, root = page.documentElement;
  return {
    title: page.title,
    text: page.body.innerText,
    overflow: root.scrollWidth - root.clientWidth,
    images: [...page.images].map(i => i.naturalWidth > 0 && i.width > 250),
    links: [...page.querySelectorAll("[src], [href]")].map(e => (e.src || e.href).slice(0, 5)),
    scripts: page.scripts.length,
    verdict: f.contentWindow.getComputedStyle(page.querySelector(".verdict")).color,
  };
}));
</script>"""


@pytest.fixture(scope="module")
def page(troubled_report, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(troubled_report.to_html(), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no Chromium on PATH")
    command = [
        program,
        *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
        *["--disable-background-networking", "--disable-component-update"],
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # it will not start as root otherwise

    def run(*arguments):
        done = subprocess.run([*command, *arguments], capture_output=True, timeout=120, check=True)
        return done.stdout.decode()

    return run


@pytest.fixture(scope="module")
def frames(chromium, page):
    harness = page.with_name("measure.html")
    harness.write_text(MEASURE)
    dom = chromium("--allow-file-access-from-files", "--dump-dom", harness.as_uri())
    return json.loads(html.unescape(re.search(r'<pre id="out">(.*?)</pre>', dom, re.DOTALL)[1]))


def test_the_page_shows_every_part_of_the_report(frames, troubled_report):
    parts = ["refuted", "min ½‖f‖²", "OSQP", "K4 complementary margin", "αᵢ (mᵢ − 1 + ξᵢ) = 0"]
    parts += ["Flip the sign.", troubled_report.bracket.upper, troubled_report.versions["cvxpy"]]
    assert [part for part in parts if part not in frames[1]["text"]] == []
    assert frames[1]["verdict"] == "rgb(179, 38, 30)"


def test_the_page_fits_a_phone_and_a_desk_and_shows_three_plots_offline(frames):
    for frame in frames:
        assert frame["overflow"] == 0
        assert frame["images"] == [True] * 3
        assert set(frame["links"]) == {"data:"}
        assert frame["scripts"] == 0


def test_names_and_labels_stay_text_in_the_browser(frames, hostile):
    shown = hostile.replace("\x1b", "\\x1b")
    assert frames[0]["title"] == f"tikhonov verify: {shown}: refuted"
    assert f'−1 for "{shown}"' in frames[0]["text"]


def test_the_page_prints_on_a_few_sheets(chromium, page):
    printout = page.with_suffix(".pdf")
    chromium(f"--print-to-pdf={printout}", page.as_uri())
    assert 1 <= len(re.findall(rb"/Type\s*/Page\b", printout.read_bytes())) <= 4


def test_the_page_is_the_same_every_time(page, troubled_report):
    assert troubled_report.to_html() == page.read_text(encoding="utf-8")


def test_a_report_loaded_from_json_shows_in_a_notebook_without_the_boundary(troubled_report):
    fragment = Report.from_dict(troubled_report.to_dict())._repr_html_()
    assert fragment.count("<img ") == 2
    assert "<html" not in fragment
    selectors = re.findall(r"^\s*([^@/\s<}][^{\n]*)\{", fragment.split("</style>")[0], re.MULTILINE)
    assert {part.split()[0] for group in selectors for part in group.split(",")} == {".tikhonov"}
