"""tikhonov sweep"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from tikhonov._errors import InputError
from tikhonov._files import check_writable, write_atomically
from tikhonov.cli._data import add_data_arguments, load_data
from tikhonov.cli._output import EXIT_CODES, ProgressLines, emit, print_aside
from tikhonov.cli._problem import make_kernel
from tikhonov.cli._solver import HELP, is_inert, read_solvers
from tikhonov.cli._stored import BASELINE, expecting

if TYPE_CHECKING:
    from tikhonov.testing import Grid

FORMULATIONS = ("hinge_tikhonov", "slack_primal", "representer_primal", "dual")


def register(commands: Any) -> None:
    grid = GridFlags()
    parser = commands.add_parser(
        "sweep",
        parents=[grid],
        help="solve a grid of problems with every formulation and solver; find regressions",
        description="Solve data sets × kernels × C × formulations × solvers, and count the proven "
        "digits of each objective, from one plain solve and at our best effort. "
        "DATA may also be MPS, QPS, LP or SDPA files, or folders of them. "
        "To resume an interrupted sweep, run the same command again.",
    )
    parser.set_defaults(**{flag.dest: None for flag in grid.flags})  # None means "not given"
    add = parser.add_argument_group("the run").add_argument
    add("--save", metavar="FILE", help="write the results as a baseline")
    add("--against", metavar="BASELINE", help="exit 1 on a regression; its grid is the default")
    add(
        "--strict",
        action="store_true",
        help="exit 1 if a plain solve is wrong, with no baseline too",
    )
    add("--html", metavar="FILE", help="also write one self-contained page")
    add("--export", metavar="FOLDER", help="write each failing cell as a script and a QPS file")
    add(
        "--rtol",
        type=float,
        default=1e-6,
        metavar="R",
        help="the accuracy that is enough; default: 1e-6",
    )
    add("--time-limit", type=float, default=60, metavar="SECONDS", help="a solve; default: 60")
    add("--jobs", type=int, metavar="N", help="solves at once; default: one a core")
    add("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add("--journal", metavar="FILE", help="where finished cells wait until the sweep ends")
    add("--json", action="store_true", help="print one JSON object in place of the table")
    parser.set_defaults(run=run)


class GridFlags(ArgumentParser):
    """The flags that say which cells there are. A baseline stores these, and no others."""

    def __init__(self) -> None:
        super().__init__(add_help=False)
        add_data_arguments(self)
        add = self.add_argument_group(
            "the grid (repeat the first four for more values)"
        ).add_argument
        add("--kernel", action="append", choices=("linear", "poly", "rbf"), help="default: rbf")
        add("-C", action="append", type=float, help="default: 1")
        add("--formulation", action="append", choices=FORMULATIONS, help="default: all four")
        add("--solver", action="append", metavar="NAME", help=f"{HELP}; default: all")
        add("--gamma", type=float, metavar="G", help="of poly and rbf; default: 1/columns")
        add("--degree", type=int, metavar="D", help="of poly; default: 3")
        add("--coef0", type=float, metavar="R", help="of poly; default: 0")
        add("--intercept", action="store_true", help="add an unpenalised intercept")
        add("--loss", default="hinge", metavar="NAME", help="default: hinge")
        data, *self.flags = self._actions
        data.nargs, data.required = "*", False

    def error(self, message: str) -> NoReturn:
        raise InputError(f"the baseline does not describe a grid: {message}.")

    def fill_in(self, arguments: Namespace, stored: Sequence[str]) -> None:
        """Give each flag that was omitted its stored value, or else its default."""
        flags = self.parse_args(stored)
        if not arguments.solver and (risky := [s for s in flags.solver or () if not is_inert(s)]):
            raise InputError(
                f"the baseline was made with --solver {risky[0]}. A file may not choose what is "
                "imported or written, so give its solvers again on the command line."
            )
        for name, value in vars(flags).items():
            if getattr(arguments, name) in (None, []):
                setattr(arguments, name, value)

    def command_line(self, arguments: Namespace) -> tuple[str, ...]:
        words = []
        for flag in self.flags:
            value, names = getattr(arguments, flag.dest), flag.option_strings
            if isinstance(value, bool) and value != flag.default:
                words.append(names[0] if value else names[-1])
            elif value != flag.default:
                values = value if isinstance(value, list) else [value]
                words += [f"{names[0]}={each}" for each in values]
        return (*words, "--", *arguments.data)


def run(arguments: Namespace) -> int:
    _check_run_arguments(arguments)
    from tikhonov.data import exists
    from tikhonov.render import results_text, timings_text
    from tikhonov.testing import Journal, Sweep, run_grid

    baseline, data_given = None, bool(arguments.data)
    if arguments.against is not None:
        with expecting(BASELINE, arguments.against):
            baseline = Sweep.load(arguments.against)
    GridFlags().fill_in(arguments, baseline.arguments if baseline else ())
    if not data_given and (missing := [name for name in arguments.data if not exists(name)]):
        raise InputError(
            f"the baseline {arguments.against} was made from {missing[0]}, and there is no such "
            "file here. Run from the folder where it was made, or give the data's path."
        )
    grid = _make_grid(arguments)
    places = {(*problem.place, name, solver.name) for problem, name, solver in grid}
    if baseline and places.isdisjoint(cell.place for cell in baseline.cells):
        raise InputError(
            f"{arguments.against} has no cell of this sweep, so nothing would be compared. Give "
            "--against alone to run the baseline's own grid."
        )
    journal = Journal(_journal_path(arguments, grid))
    if journal.replies:
        print_aside(f"resuming: {journal.path} holds {len(journal.replies)} solves and proofs.")
    if journal.format == 1:
        print_aside("It is of format 1, which has no plain solves, so all of those are made now.")
    try:
        limits = arguments.time_limit, arguments.jobs, arguments.dask
        result = run_grid(grid, journal, *limits, ProgressLines())
    except KeyboardInterrupt:
        print_aside(f"What is finished is in {journal.path}; run the same command to resume.")
        raise
    result = replace(result, arguments=GridFlags().command_line(arguments))
    if arguments.save is not None:
        result.save(arguments.save)
    own = result.report(arguments.rtol)
    comparison = result.against(baseline, arguments.rtol) if baseline else None
    if arguments.html is not None:
        write_atomically(arguments.html, result.to_html(baseline, arguments.rtol))
    if arguments.export is not None:
        _export(result, comparison or own, arguments.export)
    print_aside(timings_text(result.cells, comparison))
    emit(
        arguments,
        _untimed_json(result, own, comparison),
        lambda: [results_text(result.cells, own, comparison)],
    )
    journal.remove()
    verdicts = {report.verdict for report in (comparison, arguments.strict and own) if report}
    return EXIT_CODES[next((v for v in ("refuted", "inconclusive") if v in verdicts), "verified")]


def _untimed_json(sweep: Any, own: Any, comparison: Any) -> dict[str, Any]:
    from tikhonov.render import KINDS, OWN_KINDS

    content: dict[str, Any] = sweep.to_dict()
    for cell in content["cells"]:
        del cell["seconds"], cell["plain"]["seconds"]
    report, kinds = (comparison, KINDS) if comparison else (own, OWN_KINDS)
    findings = [
        {"kind": kinds[c.status], "cell": c.name, "detail": c.detail} for c in report.troubled
    ]
    return content | {"verdict": report.verdict, "notes": report.notes, "findings": findings}


def _export(result: Any, report: Any, folder: str) -> None:
    """The cells that fail in it."""
    failed = {check.name for check in report.checks if check.status == "fail"}
    cells = [cell for cell in result.cells if cell.name in failed]
    for cell in cells:
        print_aside(f"Exported {', '.join(map(str, result.export(cell, folder)))}")
    if not cells:
        print_aside("No cell fails, so none is exported.")


def _check_run_arguments(arguments: Namespace) -> None:
    if not arguments.data and arguments.against is None:
        raise InputError("name the data to sweep, or a baseline to run again (--against).")
    if not arguments.time_limit > 0:
        raise InputError("--time-limit must be above 0.")
    if not 0 < arguments.rtol < 1:
        raise InputError("--rtol must lie strictly between 0 and 1.")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError("--jobs must be 1 or more.")
    if arguments.export is not None and not Path(arguments.export).is_dir():
        check_writable(arguments.export)
        if Path(arguments.export).exists():
            raise InputError(f"--export needs a folder, and {arguments.export} is a file.")
    outputs = filter(None, (arguments.save, arguments.html, arguments.journal, arguments.export))
    if len(set(paths := [Path(path).resolve() for path in outputs])) < len(paths):
        raise InputError("--save, --html, --journal and --export each need a path of their own.")


def _journal_path(arguments: Namespace, grid: "Grid") -> Path:
    folder = Path(arguments.save or "").parent
    path = Path(arguments.journal or folder / f"tikhonov-sweep-{grid.fingerprint[:8]}.partial")
    try:
        check_writable(path)
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file.")
    except InputError as error:
        raise InputError(f"{error} Choose a place for the journal with --journal.") from error
    return path


def _make_grid(arguments: Namespace) -> "Grid":
    from tikhonov.data import ProblemFile
    from tikhonov.model import Instance, resolve_loss
    from tikhonov.testing import Grid, SweptProblem, problems_named

    def flags(**changes: Any) -> Namespace:
        return Namespace(**vars(arguments) | changes)

    solvers, loss = read_solvers(arguments.solver), resolve_loss(arguments.loss)
    problems, files = [], []
    # A cell is named after its file, so that a baseline holds wherever the file is kept.
    short = {source: Path(source).name for source in arguments.data}
    for source, file in short.items():
        name = file if list(short.values()).count(file) == 1 else source
        try:
            data = (
                None
                if Path(source).is_dir()
                else load_data(flags(data=source), regression=loss.regression)
            )
        except ProblemFile:
            if source == "-":
                raise InputError(
                    "a sweep reads a problem from its file, not from a pipe."
                ) from None
            data = None
        if data is None:
            files.append(source)
            continue
        for kind in dict.fromkeys(arguments.kernel or ["rbf"]):
            kernel = make_kernel(flags(kernel=kind), data.X.shape[1])
            try:
                base = Instance(data.X, data.y, kernel, intercept=arguments.intercept, loss=loss)
            except InputError as error:
                raise InputError(f"{source}: {error}") from error
            problems += [
                SweptProblem(name, base.with_C(C)) for C in dict.fromkeys(arguments.C or [1.0])
            ]
    if not files:
        return Grid.of(problems, arguments.formulation or FORMULATIONS, solvers)
    given = [word for word in GridFlags().command_line(flags(data=[], solver=None)) if word != "--"]
    if given and not problems:
        raise InputError(
            f"{files[0]} holds whole problems, so {given[0].split('=')[0]} does not apply."
        )
    more, left_out = problems_named(files)
    names = arguments.formulation and [*arguments.formulation, "as written"]
    return Grid.of([*problems, *more], names, solvers, left_out)
