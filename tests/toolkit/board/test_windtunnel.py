"""The scores against a published board.

The figures are the leaderboard of "WindTunnel: Benchmarking WebMCP Against Browser Agents", from the
authors of github.com/nekuda-ai/WindTunnel. Its costs are rounded, hence the tolerance.
"""

import pytest

from tests.toolkit.board.runs import attempt, board_of, write_run

# Model, interface, score, attempts passed, valid attempts, median cost, tokens and seconds.
PUBLISHED = [
    ("Sonnet 4.6 Stagehand v4", "webmcp", 91.9, 144, 147, 0.008, 3596, 7.3),
    ("Gemini 3.6 Flash", "webmcp", 89.9, 142, 147, 0.004, 4460, 7.8),
    ("Sonnet 4.6", "webmcp", 88.3, 142, 147, 0.007, 3626, 7.2),
    ("GPT-5.6 Luna", "webmcp", 85.5, 137, 147, 0.002, 2596, 5.7),
    ("Claude Opus 5", "webmcp", 81.9, 142, 147, 0.014, 4871, 9.9),
    ("GPT-5.5", "webmcp", 76.2, 137, 147, 0.015, 2546, 5.8),
    ("GPT-5.6 SOL", "webmcp", 74.7, 138, 147, 0.013, 2573, 9.4),
    ("GPT-5.5", "screenshot", 47.3, 131, 145, 0.090, 18659, 20.4),
    ("Sonnet 4.6", "structure", 35.8, 128, 147, 0.043, 11784, 35.6),
    ("Sonnet 4.6 DOM and vision", "structure", 34.7, 130, 147, 0.112, 33365, 37.8),
    ("GPT-5.6 Luna", "screenshot", 33.9, 122, 147, 0.017, 20914, 18.3),
    ("GPT-5.6 SOL", "screenshot", 26.8, 123, 147, 0.063, 16312, 25.1),
    ("Claude Opus 5", "screenshot", 24.8, 127, 147, 0.139, 47141, 50.4),
    ("Gemini 3.6 Flash", "screenshot", 15.2, 116, 147, 0.020, 23658, 33.7),
    ("Sonnet 4.6", "screenshot", 9.7, 115, 147, 0.047, 38856, 31.1),
]


@pytest.fixture
def runs(tmp_path):
    paths = []
    for model, interface, _, passed, valid, cost, tokens, seconds in sorted(PUBLISHED):
        verdicts = ["passed"] * passed + ["failed"] * (valid - passed) + ["infrastructure"] * (147 - valid)
        made = [
            attempt(f"task-{n // 3}", n % 3 + 1, verdict, tokens, cost, seconds)
            for n, verdict in enumerate(verdicts)
        ]
        paths.append(write_run(tmp_path / f"{len(paths)}.jsonl", made, model=model, interface=interface))
    return paths


def test_the_relative_formula_reproduces_the_articles_fifteen_ranks(runs):
    rows = board_of(runs, "--formula", "relative")["runs"]
    assert [(row["rank"], row["model"], row["interface"]) for row in rows] == [
        (rank, *published[:2]) for rank, published in enumerate(PUBLISHED, 1)
    ]
    assert [row["score"] for row in rows] == pytest.approx([row[2] for row in PUBLISHED], abs=0.75)


def test_the_absolute_formula_credits_the_weakest_run_and_has_another_winner(runs):
    scores = {row["name"]: row["score"] for row in board_of(runs)["runs"]}
    assert next(iter(scores)) == "GPT-5.6 Luna · webmcp"
    # The cheapest and fastest run has all of both 20% shares.
    assert scores["GPT-5.6 Luna · webmcp"] == pytest.approx(60 * 137 / 147 + 40)
    assert scores["Sonnet 4.6 · screenshot"] == pytest.approx(56.5, abs=0.05)
