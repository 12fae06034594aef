"""The `webmcp` command, whose packages a slim install may lack."""

import sys

from webmcp_sdk._core.packages import require

_MODULES = "fastapi httpx jinja2 jsonschema python_multipart rich ruamel typer uvicorn"


def main() -> None:
    try:
        require("the command line", *_MODULES.split())
    except ImportError as error:
        print(f"webmcp: {error}", file=sys.stderr)
        sys.exit(2)
    from webmcp_sdk._toolkit import cli

    cli.main()


if __name__ == "__main__":
    main()
