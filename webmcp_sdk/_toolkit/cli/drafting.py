"""The options that `webmcp record` and `webmcp suggest` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.cli.reports import check_writable

if TYPE_CHECKING:
    from webmcp_sdk._toolkit.recording.output import Output

TasksOption = Annotated[
    Path | None, Option(metavar="FILE", help="Also write a task that replays the recorded jobs.")
]
AppOption = Annotated[
    str | None, Option(metavar="MODULE:APP", help="Write the recorded jobs as `expose` calls for this app.")
]
UpstreamOption = Annotated[str | None, Option(metavar="URL", help="The upstream to write in the file.")]


def recording_output(
    tools: Path | None, tasks: Path | None, app: str | None, upstream: str | None
) -> "Output":
    from webmcp_sdk._toolkit.recording.output import Output

    tools, tasks = (path and path.absolute() for path in (tools, tasks))  # the app may change directory
    for path in filter(None, (tools, tasks)):
        check_writable(path)
        if path.is_dir():
            raise CannotRun(f"{path} is a folder: name a file.")
    return Output.checked(tools, tasks, app, upstream)
