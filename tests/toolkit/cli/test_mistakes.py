"""An ordinary mistake on the command line gets exit status 2 and one line."""

import pytest

from webmcp_sdk._toolkit.cli import main


@pytest.fixture
def webmcp(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("kept")

    def run(line):
        monkeypatch.setattr("sys.argv", ["webmcp", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("chekc", "Did you mean 'check'?"),
        ("check", "Missing argument"),
        ("check json:loads --json notes.txt/report.json", "a file stands in its path"),
        ("call search http://localhost:1", "name the site first"),
        ("call http://localhost:1 search {query:hat}", "not JSON (Expecting property name"),
        ("call http://localhost:1 search [1]", "not a JSON object"),
        ('call http://localhost:1 search {"a":NaN}', "which JSON lacks"),
        ("call http://localhost:1 search --sign-in notes.txt", "is not JSON"),
        ("call http://localhost:1 search --save-sign-in notes.txt", "is not a saved sign-in"),
        ("demo --port many", "See `webmcp demo --help`."),
        ("demo --prot 8000", "--prot"),
        ("demo shop", "Choose from: store"),
        ("conformance --scale 0", "--scale"),
        ("conformance shop --json notes.txt --html new.html", "no golden site 'shop'"),
        (f"conformance blog --junit {'x' * 300}", "name too long"),
        ("usage --range 2y", "'30d'"),
        ("usage --file notes.txt", "cannot be read"),
        (f"usage --file {'x' * 300}", "xxx"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_one_line_and_touches_no_file(webmcp, tmp_path, line, message):
    status, printed, complaint = webmcp(line)
    assert (status, printed, complaint.count("\n")) == (2, "", 1)
    assert complaint.startswith("webmcp: ") and message in complaint
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": "kept"}


def test_the_bare_command_lists_the_others(webmcp):
    status, printed, _ = webmcp("")
    assert status == 0 and "conformance" in printed
