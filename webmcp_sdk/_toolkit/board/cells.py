"""The board's figures as text, the same in the terminal and on the page."""

from webmcp_sdk._toolkit.board.pairs import MEASURES, Pair
from webmcp_sdk._toolkit.board.standings import Row
from webmcp_sdk._toolkit.units import count, dollars, duration, percent

RUN_HEADINGS = ("#", "Run", "Score", "Solved", "Success (95%)", "Cost", "Tokens", "Time", "Tool errors")
PAIR_HEADINGS = (
    *("WebMCP on, against off", "Both", "Only on", "Only off", "Neither", "p"),
    *("Turns", "Tokens", "Cost", "Time"),
)
RUN_NOTE = "Solved is by majority of attempts. Cost, tokens and time are medians for one attempt."
PAIR_NOTE = (
    "Tasks solved on each side, with a sign test's p. Then off divided by on, as the median over tasks: "
    "above 1, tools needed less."
)


def run_cells(row: Row) -> list[str]:
    total = row.figures
    interval = " ({:.0f}-{:.0f})".format(*(100 * end for end in total.interval)) if total.interval else ""
    return [
        str(row.rank or "-"),
        row.name,
        "-" if row.score is None else f"{row.score:.1f}",
        f"{total.solved}/{total.tasks}",
        percent(total.success) + interval,
        dollars(total.cost),
        count(total.tokens),
        duration(total.seconds),
        f"{total.tool_errors}/{total.calls}",
    ]


def pair_cells(pair: Pair) -> list[str]:
    ratios = (pair.ratios[measure] for measure in MEASURES)
    return [
        f"{pair.on}\nagainst {pair.off}",
        *map(str, (pair.both, pair.only_on, pair.only_off, pair.neither)),
        f"{pair.p_value:.2f}" if pair.p_value >= 0.01 else "<0.01",
        *("-" if ratio is None else f"{ratio:.1f}x" for ratio in ratios),
    ]
