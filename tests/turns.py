"""The longest tests do not all fit in CI's half hour, so they take turns by the commit."""

import os


def has_turn(position, among):
    """Always, unless WEBMCP_TEST_TURN is set, as `.ci/run` does."""
    turn = os.environ.get("WEBMCP_TEST_TURN")
    return turn is None or int(turn) % among == position % among
