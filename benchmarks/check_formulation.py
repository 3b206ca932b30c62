"""Run check_formulation on right and wrong formulations: python benchmarks/check_formulation.py

It exits 1 unless each right one is verified, and each wrong one is refuted with a counterexample
of six points or fewer and the expected diagnosis, each within 20 s. Arguments choose cases by name.
"""

import sys
import time

from user_formulations import RIGHT, WRONG

import tikhonov as tk

MAX_POINTS = 6
MAX_SECONDS = 20


def main(words: list[str]) -> int:
    missed, times = [], []
    for expected, cases in (("verified", RIGHT), ("refuted", WRONG)):
        for name, case in cases.items():
            if words and not any(word in name for word in words):
                continue
            start = time.process_time()
            report = tk.check_formulation(case.builder, **case.options)
            times.append(time.process_time() - start)
            points = report.instance.get("n", 0)
            print(f"{name:36} {report.verdict:12} {points or '':>3} {times[-1]:5.1f} s", flush=True)
            if not (
                report.verdict == expected
                and points <= MAX_POINTS
                and case.says in report.explain()
                and times[-1] <= MAX_SECONDS
            ):
                missed.append(name)
                print(report.explain())
    print(f"{len(times) - len(missed)} of {len(times)} as expected, in {max(times):.1f} s at most")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
