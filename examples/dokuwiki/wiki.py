"""DokuWiki's files and fictional data: `unpack ROOT`, `fill ROOT`, and for the tasks `reset` or `state`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("EXAMPLE_DATA") or Path(__file__).with_name(".data")).absolute()
LIVE, FRESH = FOLDER / "live", FOLDER / "fresh"

SETTINGS = """<?php
$conf = array_merge($conf, [
    'title' => 'Bicycle co-op', 'savedir' => getenv('EXAMPLE_DATA') . '/live', 'useacl' => 1,
    'updatecheck' => 0, 'dnslookups' => 0, 'disableactions' => 'register,resendpwd',
]);
"""
PAGES = {
    "start": "====== Bicycle co-op ======\n\nSee [[hours]] and [[tyres]].",
    "hours": "====== Hours ======\n\nThe workshop opens on Tuesday.\n\n  * Bring your own lock.",
    "tyres": "====== Tyres ======\n\nPump the cargo bikes to 4 bar.",
}
SEEDED_AT = 1_767_225_600  # a page's version is its file's time, which an edit must change


def unpack(root: Path) -> None:
    for package in sorted(root.glob("*.deb")):  # phpseclib must come after DokuWiki, which it overlays
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    wiki, conf = root / "usr/share/dokuwiki", root / "etc/dokuwiki"
    for file in wiki.rglob("*.php"):
        source = file.read_bytes()
        file.write_bytes(re.sub(rb"""(?<=['"])(?=/usr/share/|/etc/dokuwiki)""", bytes(root), source))
    for name in ("plugins", "tpl"):
        (wiki / "lib" / name).unlink()
        (root / "var/lib/dokuwiki/lib" / name).rename(wiki / "lib" / name)
    hashing = ["php", "-r", "echo password_hash('quince-ladder-58', PASSWORD_DEFAULT);"]
    hashed = subprocess.check_output(hashing, text=True)
    users = "".join(f"{name}:{hashed}:{name.title()}:{name}@example.com:user\n" for name in ("mira", "tomas"))
    files = {"local.php": SETTINGS, "users.auth.php": users, "acl.auth.php": "* @ALL 1\n* @user 8\n"}
    for name, text in files.items():
        (conf / name).unlink(missing_ok=True)
        (conf / name).write_text(text)


def fill(root: Path) -> None:
    shutil.copytree(root / "var/lib/dokuwiki/data", LIVE, ignore=shutil.ignore_patterns("*.txt"))
    for name, text in PAGES.items():
        page = LIVE / "pages" / f"{name}.txt"
        page.write_text(text)
        os.utime(page, (SEEDED_AT, SEEDED_AT))
    indexer = ["php", str(root / "usr/share/dokuwiki/bin/indexer.php"), "--quiet"]
    subprocess.run(indexer, check=True, env=os.environ | {"HTTP_HOST": "localhost", "SERVER_PORT": "80"})
    shutil.copytree(LIVE, FRESH)


def reset() -> None:
    for name in ("pages", "meta", "attic", "locks", "index"):
        shutil.rmtree(LIVE / name)
        shutil.copytree(FRESH / name, LIVE / name)
    for cached in (LIVE / "cache").rglob("*"):
        if cached.suffix in (".i", ".xhtml", ".metadata", ".draft"):
            cached.unlink()


if __name__ == "__main__":
    match sys.argv[1]:
        case "unpack":
            unpack(Path(sys.argv[2]))
        case "fill":
            fill(Path(sys.argv[2]))
        case "reset":
            reset()
        case "state":
            pages = [{"id": page.stem, "text": page.read_text()} for page in LIVE.glob("pages/*.txt")]
            print(json.dumps({"pages": pages}))
