"""What the SDK's own pages and reports share: one way to fill templates, and theme.css."""

from pathlib import Path

import jinja2


def templates_in(folder: Path) -> jinja2.Environment:
    """Values are escaped, and a name that is not given is an error."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
