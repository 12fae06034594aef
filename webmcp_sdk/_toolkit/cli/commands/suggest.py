"""`webmcp suggest`."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.cli.reports import check_writable, write_report


def command(
    target: Annotated[
        str,
        Argument(
            metavar="URL|OPENAPI_FILE|MODULE:APP", help="A running site, an API's description, or an app."
        ),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the draft to this new file.")
    ] = None,
    sign_in: Annotated[
        Path | None,
        Option(metavar="FILE", help="A saved sign-in. With it, only the pages that you name are opened."),
    ] = None,
    page: Annotated[list[str] | None, Option(metavar="PATH", help="Also open this page. Repeatable.")] = None,
    max_pages: Annotated[int, Option(min=1, max=1000, help="The most pages that a crawl asks for.")] = 80,
    upstream: Annotated[str | None, Option(metavar="URL", help="The upstream to write in the file.")] = None,
) -> None:
    """Draft tools: a file for `webmcp proxy`, or `expose` calls for a Python app. It submits nothing."""
    from webmcp_sdk._toolkit.recording.har import read_har
    from webmcp_sdk._toolkit.recording.tools import draft_tools
    from webmcp_sdk._toolkit.suggest.proxy_file import proxy_file
    from webmcp_sdk._toolkit.suggest.targets import suggest

    if output:
        output = output.absolute()  # the app may change directory
        if output.exists():
            raise CannotRun(f"{output} exists, and may hold your edits: remove it, or choose another file.")
        check_writable(output)
    if target.endswith(".har"):
        proposal = draft_tools(read_har(Path(target)))
        text = proxy_file(proposal)
    else:
        text, proposal = suggest(target, sign_in, page or [], max_pages, upstream)
    if output:
        write_report(output, text)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # it is on its way to a file
        print(text, end="")
    for problem in proposal.problems:
        print(f"Warning: {problem}", file=sys.stderr)
    held = sum(bool(draft.held) for draft in proposal.drafts)
    print(f"Tools drafted: {len(proposal.drafts) - held}. Left as comments: {held}.", file=sys.stderr)
