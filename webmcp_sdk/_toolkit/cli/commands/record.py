"""`webmcp record`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.launch import NO_PLAYWRIGHT
from webmcp_sdk._toolkit.cli.drafting import AppOption, TasksOption, UpstreamOption, recording_output


def command(
    url: Annotated[str, Argument(metavar="URL", help="The page to start on.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Write the tools here, or add them to this file.")
    ] = Path("tools.yaml"),
    tasks: TasksOption = None,
    app: AppOption = None,
    upstream: UpstreamOption = None,
    headless: Annotated[
        bool, Option("--headless", help="Show no window. It needs --debugging-port.")
    ] = False,
    debugging_port: Annotated[
        int | None,
        Option(min=0, max=65535, help="Let a script drive the browser, on this loopback port. 0 is any."),
    ] = None,
) -> None:
    """Open Chromium, watch you do each job, and draft its tool."""
    if find_spec("playwright") is None:
        raise CannotRun(NO_PLAYWRIGHT)
    from webmcp_sdk._toolkit.recording.progress import Progress
    from webmcp_sdk._toolkit.recording.window import record
    from webmcp_sdk._toolkit.suggest.targets import site_address

    if headless and debugging_port is None:
        raise CannotRun("nobody could use the browser with --headless alone: add --debugging-port 0.")
    site_address(url)
    destination = recording_output(output, tasks, app, upstream)
    progress = Progress()
    destination.write(record(url, progress, headless, debugging_port), progress)
