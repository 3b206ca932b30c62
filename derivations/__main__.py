"""Check every step of the derivation, and print a line for each."""

import argparse
import sys

from derivations.machine.page import Page, Step, StepFailed, load_page, page_names


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m derivations", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only pages with WORD in the name")
    words = parser.parse_args(arguments).words
    for word in words:
        if not any(word in name for name in page_names()):
            parser.error(f"no page is named like {word!r}. The pages: {', '.join(page_names())}.")

    names = [name for name in page_names() if not words or any(word in name for word in words)]
    outcomes = [held for name in names for held in _run_page(load_page(name))]
    print(f"{sum(outcomes)} of {len(outcomes)} steps hold.")
    return 0 if all(outcomes) else 1


def _run_page(page: Page) -> list[bool]:
    print(f"{page.name}.md")
    outcomes = [_run_step(step) for step in page.steps]
    print()
    return outcomes


def _run_step(step: Step) -> bool:
    try:
        step.check()
    except Exception as error:  # a check that breaks has failed, and the rest must still run
        reason = str(error) if isinstance(error, StepFailed) else repr(error)
        print(f"  FAIL  {step.scope:<15} {step.claim}\n        {step.name}: {reason}", flush=True)
        return False
    print(f"  ok    {step.scope:<15} {step.claim}", flush=True)
    return True


if __name__ == "__main__":
    sys.exit(main())
