"""Time and memory of reading a file, at a usual size and at ten times it, beside the usual reader.

    python benchmarks/reading.py [--rows 100000] [--columns 20]

Each reading runs in a process of its own, in turns with the peer, and the best of three counts.
Time is taken after the imports, as CPU time and by the clock. Memory is the growth of the peak
resident size. Exits 1 if one of them grows much faster than the file, or if the larger CSV file
takes more than three times as long as in pandas.
"""

import argparse
import gzip
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# Ten times the data may cost this many times as much: the rest is noise and the processor's cache.
MOST_GROWTH = 15
MOST_OVER_PANDAS = 3

# Workbooks and ARFF files are read a cell at a time, and in practice are this much smaller.
SMALLER = {"xlsx": 50, "ARFF": 10}
KINDS = ("CSV", "CSV, decimal commas", "CSV, gzip", "LIBSVM", "npz", "Parquet", "ARFF", "xlsx")


def write(kind, path, rows, columns):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(rows, columns)).round(6), rng.integers(2, size=rows)
    names = [f"x{j}" for j in range(columns)] + ["y"]
    if kind == "npz":
        with path.open("wb") as file:
            np.savez(file, X=X, y=y)
    elif kind == "Parquet":
        import pandas as pd

        pd.DataFrame(np.c_[X, y], columns=names).to_parquet(path)
    elif kind == "xlsx":
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [names, *np.c_[X, y].tolist()]:
            sheet.append(row)
        book.save(path)
    else:
        write_text(kind, path, X, y, names)


def write_text(kind, path, X, y, names):
    header, row = ",".join(names) + "\n", "{}," * X.shape[1] + "{label}\n"
    if kind == "LIBSVM":
        header, row = "", "{label}" + "".join(f" {j + 1}:{{}}" for j in range(X.shape[1])) + "\n"
    elif kind == "ARFF":
        header = "@relation r\n" + "".join(f"@attribute {n} real\n" for n in names) + "@data\n"
    marks = str.maketrans(",.", ";,") if "commas" in kind else {}
    with gzip.open(path, "wt", compresslevel=1) if "gzip" in kind else path.open("w") as file:
        file.write(header.translate(marks))
        for x, label in zip(X, y, strict=True):
            file.write(row.format(*x.tolist(), label=label).translate(marks))


def ours(kind):
    import openpyxl  # noqa: F401
    import pandas  # noqa: F401  (Arrow imports it, if it is installed)

    from tikhonov.data import load

    return load


def peer(kind):
    import openpyxl  # noqa: F401
    import pandas as pd
    from scipy.io.arff import loadarff
    from sklearn.datasets import load_svmlight_file

    options = {"compression": "gzip" if "gzip" in kind else None}
    options |= {"sep": ";", "decimal": ","} if "commas" in kind else {}
    return {
        "LIBSVM": load_svmlight_file,
        "npz": lambda path: dict(np.load(path)),
        "Parquet": lambda path: pd.read_parquet(path).to_numpy(),
        "ARFF": loadarff,
        "xlsx": lambda path: pd.read_excel(path).to_numpy(),
    }.get(kind, lambda path: pd.read_csv(path, **options).to_numpy())


def measure(reader, kind, path):
    read = reader(kind)
    before = time.process_time(), time.perf_counter(), peak_megabytes()
    read(str(path))
    return np.subtract((time.process_time(), time.perf_counter(), peak_megabytes()), before)


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def apart(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--kind", action="append", choices=KINDS, help="default: all")
    arguments = parser.parse_args()

    out_of_proportion = []
    for kind in arguments.kind or KINDS:
        costs = []
        for factor in (1, 10):
            rows = factor * arguments.rows // SMALLER.get(kind, 1)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "data"
                apart(write, kind, path, rows, arguments.columns)
                turns = [[apart(measure, r, kind, path) for r in (ours, peer)] for _ in range(3)]
                best = np.min(turns, axis=0)
                figures = ["{:.2f} s CPU, {:.2f} s clock, {:.0f} MB".format(*row) for row in best]
                size = f"{rows:,} rows, {path.stat().st_size / 1e6:.0f} MB"
                print(f"{kind}, {size}: {'; the peer: '.join(figures)}", flush=True)
            costs.append(np.maximum(best[0], (0.05, 0.05, 5)))  # less is lost in the noise
        if (costs[1] > MOST_GROWTH * costs[0]).any():
            out_of_proportion.append(kind)
        if kind == "CSV" and best[0, 1] > MOST_OVER_PANDAS * best[1, 1]:
            out_of_proportion.append("CSV beside pandas")
    return f"out of proportion: {', '.join(out_of_proportion)}" if out_of_proportion else 0


if __name__ == "__main__":
    sys.exit(main())
