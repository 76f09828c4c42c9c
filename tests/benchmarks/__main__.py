"""Run the benchmarks and print one Markdown table."""

import argparse
import importlib
import os
import pkgutil
import platform
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from unittest import mock

from tests import benchmarks
from tests.benchmarks import Row

Measure = Callable[..., Iterable[Row]]
_VERDICTS = {True: "met", False: "missed", None: ""}


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="modules of tests/benchmarks/; default: all")
    parser.add_argument("--history", type=Path, metavar="HOME", help="index this home folder's sessions, read-only")
    parser.add_argument("--large", action="store_true", help="add the rows on ten times the history (4 GB of disk)")
    parser.add_argument("--against", type=Path, metavar="DREAM", help="another version's `dream`, to time beside ours")
    options = parser.parse_args()
    if options.history and not options.history.is_dir():
        parser.error(f"{options.history} is not a folder")
    measures: dict[str, Measure] = {}
    for name in options.names or names:
        module = importlib.import_module(f"tests.benchmarks.{name}") if name in names else None
        if measure := getattr(module, "measure", None):
            measures[name] = measure
        elif options.names:
            parser.error(f"there is no benchmark {name!r}")
    history = options.history and options.history.resolve()
    against = options.against and options.against.absolute()
    if "cost" in measures:
        measures["cost"] = partial(measures["cost"], given=history)
    if "catalog" in measures:
        measures["catalog"] = partial(measures["catalog"], given=history, large=options.large, against=against)
    if "dreams" in measures:
        measures["dreams"] = partial(measures["dreams"], against=against)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | Result | Target | |\n|---|---|---|---|", flush=True)
    for measure in measures.values():
        _run(measure)
    return 0


def _run(measure: Measure) -> None:
    with tempfile.TemporaryDirectory(prefix="dream-bench-") as folder:
        scratch = Path(folder).resolve()
        # No benchmark sees the user's own agents, settings or keys.
        clean = {"PATH": os.environ["PATH"], "HOME": str(scratch), "LANG": "C.UTF-8"}
        with mock.patch.dict(os.environ, clean, clear=True):
            for row in measure(scratch):
                print(f"| {row.work} | {row.result} | {row.target} | {_VERDICTS[row.met]} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
