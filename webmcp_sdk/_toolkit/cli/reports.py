"""Report files that a command is asked to write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from webmcp_sdk._core.errors import CannotRun


def check_writable(path: Path) -> None:
    """Raises if the file cannot be written.

    Call it before the run, so that a slip does not cost one. A file that is there stays as it is.
    """
    with _writing(path):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            path.resolve().unlink()
        elif path.is_file():
            path.open("a").close()


def write_report(path: Path, text: str) -> None:
    with _writing(path):
        path.write_text(text, "utf-8")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "a file stands in its path" if isinstance(error, FileExistsError) else error.strerror
        raise CannotRun(f"cannot write {path} ({cause}): choose another file.") from None
