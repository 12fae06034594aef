"""One module for each command, each with a `command` function that imports its heavy parts itself."""
