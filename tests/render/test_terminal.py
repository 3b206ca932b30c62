import json
import re
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tikhonov as tk
from tikhonov.render import print_report
from tikhonov.render._text import table
from tikhonov.report import Check, Report, Result, Status


@pytest.fixture
def printed(capsys):
    def printed(report, details=True):
        print_report(report, details=details)
        return capsys.readouterr().out

    return printed


def cells(text, start):
    line = next(line for line in text.splitlines() if line.startswith(start))
    return re.split(r"\s{2,}", line)


def test_a_report_shows_its_problem_solutions_checks_points_and_verdict(printed, report):
    text = printed(report)
    assert 'y = −1 for "no" and +1 for "yes"' in text
    assert cells(text, "dual") == ["dual", "CLARABEL", "1.00000000200", "8.6", "pass"]
    assert cells(text, "K2")[1:] == ["3e-12/1e-10", "3e-12/1e-10", "defined"]
    assert cells(text, "duality gap") == ["duality gap", "0", "1.0e-6", "pass"]
    assert report.bracket.lower in text
    assert "2 outside the margin, 2 on it, 1 inside it; 2 support vectors" in text
    assert text.endswith("\nverified: all 11 checks passed\n")


def test_several_solvers_make_a_formulation_by_solver_table(printed, troubled_report):
    text = printed(troubled_report)
    assert cells(text, "formulation") == ["formulation", "CLARABEL", "ECOS", "OSQP"]
    assert cells(text, "hinge Tikhonov")[1:] == ["1.00000000200", "no answer", "skipped"]
    assert "It has no cones." in text


def test_one_solvers_failure_shows_in_the_grid_and_is_spelled_out(printed, troubled_report):
    text = printed(troubled_report)
    assert "!2e-1/1e-10" in cells(text, "K4")
    assert "fail: K4 complementary margin (slack primal, ECOS)" in text
    assert "rows 0, 1, 2, 3, 4, 5, 6, 7 and 12 more" in " ".join(text.split())
    assert "Flip the sign." in text
    assert text.endswith("refuted: of 32 checks, 30 passed, 1 failed, 1 undecided\n")


def test_many_pairs_of_classes_go_down_the_page_with_their_labels_intact(printed):
    pairs = [f"a_{i} against b" for i in range(45)]
    checks = [Check(name, Status.PASS, 0, 1e-6, "", p) for p in pairs for name in ("box", "sum")]
    text = printed(Report(tuple(checks), results=tuple(Result(p, "LIBSVM", 1.0) for p in pairs)))
    assert re.search(r"a_44 against b +0/1e-6 +0/1e-6\n", text)


def test_only_code_and_long_numbers_run_past_80_columns(printed, troubled_report):
    text = printed(troubled_report)
    assert troubled_report.notes[1] in text
    long = [line.split()[0] for line in text.splitlines() if len(line) > 80]
    assert long == [troubled_report.bracket.lower, troubled_report.bracket.upper, "X"]


def test_a_users_text_does_not_steer_the_terminal(printed, troubled_report):
    text = printed(troubled_report)
    assert "\x1b" not in text
    assert "[red]\\x1b[2J" in text


def test_a_report_loaded_from_json_prints_the_same(printed, report):
    assert printed(Report.from_dict(json.loads(json.dumps(report.to_dict())))) == printed(report)


def test_the_verdict_is_coloured_on_a_terminal_unless_no_color_is_set(printed, monkeypatch):
    report = Report((Check("only", Status.PASS),), kind="audit")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[32mverified" in printed(report)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in printed(report)


@pytest.mark.parametrize("intercept", [False, True])
def test_the_summary_fits_one_screen_with_a_line_for_each_kkt_condition(printed, intercept):
    report = tk.verify(tk.Instance([[0], [1], [3], [4]], [0, 0, 1, 1], intercept=intercept))
    lines = printed(report, details=False).splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert [line[:2] for line in lines if re.match(r"K\d", line)] == [f"K{k}" for k in range(1, 7)]
    assert any(report.bracket.lower in line for line in lines)
    assert lines[-1].startswith("verified")


def test_the_summary_puts_the_cause_first_and_hides_no_failure(printed, troubled_report):
    report = replace(troubled_report, details={"diagnosis": "b is off."}, notes=("b is off.",))
    text = printed(report, details=False)
    assert text.startswith("b is off.\n\nfail: K4 complementary margin (slack primal, ECOS)")
    assert text.count("b is off.") == report.explain().count("b is off.") == 1
    assert cells(text, "K4")[1:] == ["2.5e-1", "1.0e-10", "fail"]
    page = report.to_html()
    assert page.index("b is off.") < page.index("K4")


def test_a_report_of_any_kind_has_a_short_summary_that_counts_what_it_leaves_out(printed):
    checks = [Check(f"law {k}", Status.FAIL if k > 40 else Status.PASS, k, 40) for k in range(50)]
    text = printed(Report(tuple(checks), kind="check_problem"), details=False)
    assert len(text.splitlines()) <= 24
    assert text.startswith("fail: law 41")
    assert "6 more did not pass" in text
    assert cells(text, "43 more")[-1] == "fail"
    assert "min" not in text


@pytest.mark.parametrize(
    ("instance", "details", "problem"),
    [
        ({}, {}, "min C Σ (1 − yᵢ f(xᵢ))₊ + ½‖f‖²"),
        ({"intercept": True, "weighted": True}, {}, "min C Σ wᵢ (1 − yᵢ (f(xᵢ) + b))₊ + ½‖f‖²"),
        ({"loss": "square", "intercept": True}, {}, "min C Σ V(yᵢ, f(xᵢ) + b) + ½‖f‖²"),
        ({}, {"problem": "min ½‖f‖² − νρ"}, "min ½‖f‖² − νρ"),
    ],
)
def test_the_problem_is_shown_as_it_was_solved(printed, report, instance, details, problem):
    text = printed(replace(report, instance=report.instance | instance, details=details), False)
    assert text.splitlines()[1].strip() == problem
    assert ("C = 1" in text) == (not details)


@pytest.mark.parametrize("details", [False, True])
def test_the_table_says_in_which_variables_each_was_solved(
    printed, report, troubled_report, details
):
    variables = {
        "dual": {"CLARABEL": "orthonormal coordinates"},
        "slack_primal": {"CLARABEL": "its own"},
    }
    text = printed(replace(report, details={"variables": variables}), details)
    assert cells(text, "formulation")[-1] == "variables"
    assert cells(text, "slack primal")[-1] == "its own"
    assert "orthonormal" in cells(text, "dual ")[-1]
    variables["dual"]["ECOS"] = "its own"
    assert "ECOS:" in printed(replace(troubled_report, details={"variables": variables}), details)


WORDS = st.lists(st.text("abc", min_size=1, max_size=10), max_size=15).map(" ".join)


@given(st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=1, max_size=3))
def test_a_table_wraps_to_80_columns_and_loses_no_word(rows):
    lines = table(rows, right={1})
    assert all(len(line) <= 80 for line in lines)
    assert sorted(" ".join(lines).split()) == sorted(" ".join(map(" ".join, rows)).split())


def test_wide_characters_keep_columns_aligned():
    assert table([["漢字", "a"], ["e\u0301", "b"]]) == ["漢字  a", "e\u0301     b"]


def test_the_verdicts_line_gives_an_audits_figure(report, capsys):
    report = replace(report, details=report.details | {"figure": "it is 3% above the optimum"})
    print_report(report)
    assert capsys.readouterr().out.endswith("; it is 3% above the optimum\n")
    assert report.explain().splitlines()[0].endswith("; it is 3% above the optimum")
