"""The leaderboard of model-driven runs. It needs no extra."""
