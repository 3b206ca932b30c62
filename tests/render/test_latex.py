from tikhonov.report import Check, Report, Status


def test_the_table_has_a_row_for_each_solution(report):
    lines = report.to_latex().splitlines()
    assert lines[0] == r"\begin{tabular}{llrrl}"
    assert r"slack primal & CLARABEL & 1.00000000200 & 8.6 & pass \\" in lines
    assert sum(line.endswith(r"\\") for line in lines) == 1 + len(report.results)


def test_a_report_without_solutions_gives_its_checks_with_text_escaped():
    check = Check(r"m < 1 ⇒ α = C & 5% \input{x}", Status.FAIL, 2e-3, 1e-6)
    assert (
        r"m $<$ 1 $\Rightarrow$ $\alpha$ = C \& 5\% \textbackslash{}input\{x\} & "
        r"$2.0 \times 10^{-3}$ & $1.0 \times 10^{-6}$ & fail \\"
    ) in Report((check,)).to_latex().splitlines()
