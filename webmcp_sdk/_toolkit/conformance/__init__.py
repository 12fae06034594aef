"""Tasks, the agents that attempt them, the checks that judge them, and the reports."""
