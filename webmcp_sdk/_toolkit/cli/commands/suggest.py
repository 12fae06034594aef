"""`webmcp suggest`."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.cli.drafting import AppOption, TasksOption, UpstreamOption, recording_output
from webmcp_sdk._toolkit.cli.reports import check_writable, write_report


def command(
    target: Annotated[
        str,
        Argument(
            metavar="HAR_FILE|URL|OPENAPI_FILE|MODULE:APP",
            help="A recording, a running site, an API's description, or an app.",
        ),
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write the draft here. Only a recording adds to a file."
        ),
    ] = None,
    tasks: TasksOption = None,
    app: AppOption = None,
    origin: Annotated[
        str | None, Option(metavar="URL", help="The site to draft for, in a recording of several.")
    ] = None,
    sign_in: Annotated[
        Path | None,
        Option(metavar="FILE", help="A saved sign-in. With it, only the pages that you name are opened."),
    ] = None,
    page: Annotated[list[str] | None, Option(metavar="PATH", help="Also open this page. Repeatable.")] = None,
    max_pages: Annotated[int, Option(min=1, max=1000, help="The most pages that a crawl asks for.")] = 80,
    upstream: UpstreamOption = None,
) -> None:
    """Draft tools: a file for `webmcp proxy`, or `expose` calls for a Python app. It submits nothing."""
    from webmcp_sdk._toolkit.recording.har import is_har, read_har
    from webmcp_sdk._toolkit.recording.progress import Progress
    from webmcp_sdk._toolkit.suggest.targets import site_address, suggest

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a draft there is on its way to a file
    if "://" not in target and is_har(Path(target)):
        if sign_in or page:
            raise CannotRun("--sign-in and --page are for a running site: give its URL, or leave them out.")
        har = Path(target).absolute()
        destination = recording_output(output, tasks, app, upstream)
        destination.write(read_har(har, origin and site_address(origin)[1]), Progress())
        return
    if tasks or app or origin:
        raise CannotRun(
            "--tasks, --app and --origin are for a recording: give a HAR file, or leave them out."
        )
    if output:
        output = output.absolute()  # the app may change directory
        if output.exists():
            raise CannotRun(f"{output} exists, and may hold your edits: remove it, or choose another file.")
        check_writable(output)
    text, proposal = suggest(target, sign_in, page or [], max_pages, upstream)
    if output:
        write_report(output, text)
    else:
        print(text, end="")
    for problem in proposal.problems:
        print(f"Warning: {problem}", file=sys.stderr)
    held = sum(bool(draft.held) for draft in proposal.drafts)
    print(f"Tools drafted: {len(proposal.drafts) - held}. Left as comments: {held}.", file=sys.stderr)
