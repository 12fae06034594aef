"""Errors that reach a developer. Each message names the cause and the fix."""


class ToolDefinitionError(Exception):
    """A tool cannot work as it is declared. Raised at start-up, so that no tool is dropped in silence."""


class CannotRun(Exception):
    """A command could not run. The command line prints the message as one line and exits with 2."""
