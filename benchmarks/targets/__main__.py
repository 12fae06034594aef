"""Prints each figure beside its target. Exit status: 0 all met, 1 a miss, 2 could not measure."""

import argparse
import os
import platform
import sys
import traceback
from functools import partial

from benchmarks.targets import browser, cpu, oversized, startup
from benchmarks.targets.figure import Settings
from webmcp_sdk._core.errors import CannotRun

MEASURES = {
    "json": cpu.person_json,
    "page": cpu.person_page,
    "otel": cpu.read_against_otel,
    "floors": cpu.floors,
    "fastmcp": cpu.read_against_fastmcp,
    "ledger": cpu.ledger,
    "catalog": cpu.catalog_rate,
    "form": cpu.large_form,
    "flask": partial(cpu.under_wsgi, "flask"),
    "django": partial(cpu.under_wsgi, "django"),
    "oversized": oversized.oversized_page,
    "script": browser.script_size,
    "ready": browser.tools_ready,
    "scaling": startup.scaling,
    "imports": startup.imports,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument(
        "measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)} (default: all)"
    )
    parser.add_argument("--rounds", type=int, default=9, help="turns for each process (default: 9)")
    parser.add_argument("--processes", type=int, default=3, help="servers for each side (default: 3)")
    parser.add_argument("--h11", action="store_true", help="run uvicorn without httptools and uvloop")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.measures if name not in MEASURES]:
        parser.error(f"there is no measure {unknown[0]!r}: choose from {', '.join(MEASURES)}")
    if arguments.rounds < 2 or arguments.processes < 1:
        parser.error("give at least 2 rounds and 1 process")
    settings = Settings(arguments.rounds, arguments.processes, arguments.h11)

    print(
        f"Python {platform.python_version()}, {os.cpu_count()} CPUs, load {os.getloadavg()[0]:.1f}",
        flush=True,
    )
    misses = 0
    for name in arguments.measures or MEASURES:
        for figure in MEASURES[name](settings):
            print(figure, flush=True)
            misses += figure.missed
    print(f"Missed: {misses}. Load {os.getloadavg()[0]:.1f}")
    return 1 if misses else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotRun as problem:
        print(problem, file=sys.stderr)
    except Exception:
        traceback.print_exc()
    sys.exit(2)
