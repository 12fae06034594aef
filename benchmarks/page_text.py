"""Whether the cost of turning HTML into a result grows in proportion to the page, the parser included.

    python benchmarks/page_text.py

For each shape of page, the CPU time for 16,000 elements over that for 4,000, each the best of five.
Linear is 4. Exits with 1 if a ratio is over 8.
"""

import sys
import time
import timeit

from webmcp_sdk._core.results.document import parse
from webmcp_sdk._core.results.page_text import readable_text

SMALL, LARGE, MOST = 4_000, 16_000, 8
SHAPES = {
    "options of a select": lambda n: "<select name=s>" + "<option value=1>One</option>" * n,
    "unclosed divs": lambda n: "<div>text" * n,
    "unclosed lists": lambda n: "<ul><li>text" * n,
    "unclosed bold text": lambda n: "".join(f"<b id=b{i}>text" for i in range(n)),
    "stray end tags": lambda n: "<span>text" * n + "</i>" * n,
    "unclosed custom elements": lambda n: "".join(f"<x-{i}><p>text</p>" for i in range(n)),
    "rows with links": lambda n: "<table>" + "<tr><td><a href=/items/1>One</a>" * n,
}


def seconds(body: str) -> float:
    def convert() -> None:
        readable_text(parse(f"<!doctype html>{body}"), (), "localhost", whole_page=True)

    return min(timeit.repeat(convert, timer=time.process_time, repeat=5, number=1))


def main() -> int:
    ratios = []
    for name, page in SHAPES.items():
        small, large = seconds(page(SMALL)), seconds(page(LARGE))
        ratios.append(large / small)
        print(f"{name:26}{small * 1000:7.1f} ms{large * 1000:8.1f} ms{ratios[-1]:6.1f}x")
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    sys.exit(main())
