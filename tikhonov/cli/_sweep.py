"""tikhonov sweep"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from tikhonov._errors import InputError
from tikhonov._files import check_writable
from tikhonov.cli._data import load_data
from tikhonov.cli._output import EXIT_CODES, VERIFIED, ProgressLines, print_error, print_json
from tikhonov.cli._problem import make_kernel

if TYPE_CHECKING:
    from tikhonov.testing._baseline import Comparison, Sweep
    from tikhonov.testing._sweep import Grid, Problem

KERNELS = ("linear", "poly", "rbf")
FORMULATIONS = ("hinge_tikhonov", "slack_primal", "representer_primal", "dual")

# A week: longer than any solve, and within what the system's timers can count.
MAX_TIME_LIMIT = 604_800

# The flags that say which cells there are. A baseline stores them.
GRID_FLAGS: dict[str, dict[str, Any]] = {
    "--kernel": {"action": "append", "choices": KERNELS, "help": "default: rbf"},
    "-C": {"action": "append", "type": float, "help": "default: 1"},
    "--formulation": {"action": "append", "choices": FORMULATIONS, "help": "default: all four"},
    "--solver": {"action": "append", "metavar": "NAME", "help": "default: CLARABEL, ECOS, OSQP"},
    "--gamma": {"type": float, "metavar": "G", "help": "of poly and rbf; default: 1/columns"},
    "--degree": {"type": int, "metavar": "D", "help": "of poly; default: 3"},
    "--coef0": {"type": float, "metavar": "R", "help": "of poly; default: 0"},
    "--intercept": {"action": "store_const", "const": True, "help": "add an unpenalised intercept"},
    "--loss": {"metavar": "NAME", "help": "default: hinge"},
    "--label": {"metavar": "COLUMN", "help": "default: the last column"},
    "--drop": {"action": "append", "metavar": "COLUMN", "help": "leave it out"},
    "--sample": {"type": int, "metavar": "N", "help": "a stratified sample of N rows of each"},
    "--seed": {"type": int, "metavar": "S", "help": "of the sample; default: 0"},
    "--standardize": {"action": "store_const", "const": True, "help": "to mean 0 and variance 1"},
}


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "sweep",
        help="solve a grid of problems with every formulation and solver; find regressions",
        description="Solve data sets × kernels × C × formulations × solvers, and count the proven "
        "digits of each objective. To resume an interrupted sweep, run the same command again.",
    )
    _add_grid_arguments(parser)
    add = parser.add_argument_group("the run").add_argument
    add("--save", metavar="FILE", help="write the results as a baseline")
    add("--against", metavar="BASELINE", help="exit 1 on a regression; its grid is the default")
    add("--rtol", type=float, default=1e-6, metavar="R", help="never a regression; default: 1e-6")
    add("--time-limit", type=float, default=60, metavar="SECONDS", help="a solve; default: 60")
    add("--jobs", type=int, metavar="N", help="solves at once; default: one a core")
    add("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add("--journal", metavar="FILE", help="where finished cells wait until the sweep ends")
    add("--json", action="store_true", help="print one JSON object in place of the table")
    parser.set_defaults(run=run)


def _add_grid_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", nargs="*", metavar="DATA", help="files, or bundled sets")
    group = parser.add_argument_group("the grid (repeat --kernel, -C, --formulation and --solver)")
    for flag, options in GRID_FLAGS.items():
        group.add_argument(flag, **options)


def run(arguments: Namespace) -> int:
    _check_run_arguments(arguments)
    from tikhonov.testing._baseline import Sweep, compare
    from tikhonov.testing._journal import Journal
    from tikhonov.testing._sweep import sweep

    baseline = None if arguments.against is None else Sweep.load(arguments.against)
    if baseline:
        _default_to_grid_of(baseline, arguments)
    grid = _make_grid(arguments)
    if baseline and not {cell.name for cell in baseline.cells} & set(grid.cell_names()):
        raise InputError(
            f"{arguments.against} has no cell of this sweep, so nothing would be compared. Give "
            "--against alone to run the baseline's own grid."
        )
    journal = Journal(_journal_path(arguments, grid))
    if journal.replies:
        print_error(f"resuming: {journal.path} holds {len(journal.replies)} solves and proofs.")
    try:
        cells, versions = sweep(
            grid,
            journal,
            time_limit=arguments.time_limit,
            jobs=arguments.jobs,
            dask_address=arguments.dask,
            progress=ProgressLines(),
        )
    except KeyboardInterrupt:
        print_error(f"what is finished is in {journal.path}; run the same command to resume.")
        raise
    result = Sweep(cells, versions, _grid_command_line(arguments))
    if arguments.save is not None:
        result.save(arguments.save)
    comparison = baseline and compare(result, baseline, arguments.rtol)
    _print(result, comparison, as_json=arguments.json)
    journal.discard()
    return EXIT_CODES[comparison.verdict] if comparison else VERIFIED


def _check_run_arguments(arguments: Namespace) -> None:
    if not arguments.data and arguments.against is None:
        raise InputError("name the data to sweep, or a baseline to run again (--against).")
    if not 0 < arguments.time_limit <= MAX_TIME_LIMIT:
        raise InputError(f"--time-limit must be above 0 and at most {MAX_TIME_LIMIT} seconds.")
    if not 0 < arguments.rtol < 1:
        raise InputError("--rtol must lie strictly between 0 and 1.")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError("--jobs must be 1 or more.")
    if arguments.jobs is not None and arguments.dask is not None:
        raise InputError("give --jobs or --dask, not both: a cluster runs a solve on each thread.")
    if arguments.save is not None:
        check_writable(arguments.save)
        kept = filter(None, (arguments.against, arguments.journal, *arguments.data))
        if Path(arguments.save).resolve() in {Path(path).resolve() for path in kept}:
            raise InputError(f"--save would replace {arguments.save}, which this sweep uses.")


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


def _grid_command_line(arguments: Namespace) -> tuple[str, ...]:
    words = []
    for flag in GRID_FLAGS:
        value = getattr(arguments, flag.lstrip("-"))
        if value is True:
            words.append(flag)
        elif value is not None:
            words += [f"{flag}={item}" for item in (value if isinstance(value, list) else [value])]
    return (*words, "--", *arguments.data)


def _default_to_grid_of(baseline: "Sweep", arguments: Namespace) -> None:
    class StoredFlags(ArgumentParser):
        def error(self, message: str) -> NoReturn:
            raise InputError(f"{arguments.against} does not describe a grid: {message}.")

    parser = StoredFlags(add_help=False)
    _add_grid_arguments(parser)
    for name, value in vars(parser.parse_args(baseline.arguments)).items():
        if getattr(arguments, name) in (None, []):
            setattr(arguments, name, value)


def _make_grid(arguments: Namespace) -> "Grid":
    from tikhonov.formulations._solvers import DEFAULT_SOLVERS, solver_name
    from tikhonov.testing._sweep import Grid

    solvers = [
        solver
        for name in arguments.solver or ["all"]
        for solver in (DEFAULT_SOLVERS if name.lower() == "all" else [solver_name(name)])
    ]
    sources = list(dict.fromkeys(arguments.data))
    # A cell is named after its file, so that a baseline holds wherever the file is kept.
    names = [Path(source).name for source in sources]
    problems = [
        problem
        for source, name in zip(sources, names, strict=True)
        for problem in _problems(source, name if names.count(name) == 1 else source, arguments)
    ]
    formulations = arguments.formulation or FORMULATIONS
    return Grid(problems, list(dict.fromkeys(formulations)), list(dict.fromkeys(solvers)))


def _problems(source: str, name: str, arguments: Namespace) -> "list[Problem]":
    from tikhonov.formulations._symbols import check_instance
    from tikhonov.model import Instance
    from tikhonov.model.losses import resolve_loss
    from tikhonov.testing._sweep import Problem

    def flags(**changes: Any) -> Namespace:
        return Namespace(**vars(arguments) | changes)

    loss = resolve_loss(arguments.loss or "hinge")
    data = load_data(
        flags(data=source, drop=arguments.drop or [], seed=arguments.seed or 0),
        standardize=bool(arguments.standardize),
        regression=loss.regression,
    )
    problems = []
    for kind in dict.fromkeys(arguments.kernel or ["rbf"]):
        kernel = make_kernel(flags(kernel=kind), data.X.shape[1])
        try:
            instance = Instance(
                data.X, data.y, kernel, intercept=bool(arguments.intercept), loss=loss
            )
            check_instance(instance)
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
        problems += [Problem(name, instance.with_C(C)) for C in dict.fromkeys(arguments.C or [1.0])]
    return problems


def _print(result: "Sweep", comparison: "Comparison | None", *, as_json: bool) -> None:
    from tikhonov.render._sweep import results_text, timings_text, untimed_json

    print(timings_text(result, comparison), file=sys.stderr, flush=True)
    if as_json:
        print_json(untimed_json(result, comparison))
    else:
        print(results_text(result, comparison), flush=True)
