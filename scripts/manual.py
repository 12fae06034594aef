"""Builds the manual as a site in .manual/site, and fails on a broken link. With `serve`, shows it instead.

The site is laid out as the repository, so that the same relative links work there and on GitHub. It holds
the README and every file that links lead to from there. A link to a folder leads to its README, or else to
a list of its files.
"""

import posixpath
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / ".manual/pages"  # docs_dir in mkdocs.yml
LINK = re.compile(r"(?<=\]\()[^)#:\s]+(?=[)#])")  # the path of a relative link


def copy_with_linked_files(path: str) -> None:
    """Skips a file that is missing, which the generator then reports as a broken link."""
    source, target = ROOT / path, PAGES / path
    is_folder_index = source.name == "README.md" and source.parent.is_dir()
    if path.startswith("../") or target.exists() or not (source.is_file() or is_folder_index):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix != ".md":
        shutil.copyfile(source, target)
        return
    text = source.read_text(encoding="utf-8") if source.is_file() else list_folder(source.parent)
    text = LINK.sub(lambda link: with_index(link[0], source.parent), text)
    target.write_text(text, encoding="utf-8")
    for link in LINK.findall(text):
        copy_with_linked_files(posixpath.normpath(posixpath.join(posixpath.dirname(path), link)))


def with_index(link: str, folder: Path) -> str:
    return posixpath.join(link, "README.md") if (folder / link).is_dir() else link


def list_folder(folder: Path) -> str:
    """Lists only tracked files, so that a local database or environment is never published."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=folder, text=True).split("\0")
    names = sorted({path.partition("/")[0] for path in tracked if path and not path.startswith((".", "_"))})
    return f"# {folder.relative_to(ROOT)}\n\n" + "".join(f"- [{name}]({name})\n" for name in names)


def main() -> int:
    shutil.rmtree(PAGES.parent, ignore_errors=True)
    copy_with_linked_files("README.md")
    copy_with_linked_files("docs/manual.css")
    command = sys.argv[1:] or ["build", "--strict", "--clean"]
    return subprocess.call([sys.executable, "-m", "zensical", *command], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
