"""HAR files as browsers save them."""

import zipfile

import pytest

from tests.toolkit.recording import har_files
from tests.toolkit.recording.har_files import ORIGIN, PAGE, SESSION, entry, har_text, save, visit
from tests.toolkit.suggest.running import status_of
from webmcp_sdk._toolkit.recording.har import MOST_HAR_BYTES, read_har
from webmcp_sdk._toolkit.recording.model import Upload


@pytest.fixture
def har(tmp_path):
    return tmp_path / "visit.har"


@pytest.mark.parametrize(
    "saved",
    [
        save,
        har_files.as_firefox,
        har_files.as_safari,
        har_files.as_older_safari,
        har_files.as_playwright_folder,
        har_files.as_playwright_zip,
        har_files.over_http_2,
        har_files.with_base64,
        har_files.with_decoded_params,
        har_files.with_encoded_params,
        har_files.with_byte_order_mark,
    ],
)
def test_every_form_of_the_file_gives_the_same_recording(har, saved):
    recording = read_har(saved(har, visit()))
    assert (recording.origin, recording.problems, recording.is_sanitized) == (ORIGIN, [], False)
    assert [(each.method, each.url.path, each.kind, each.text) for each in recording.exchanges] == [
        ("GET", "/", "document", PAGE),
        ("GET", "/app.js", "asset", None),
        ("POST", "/notes", "document", None),
        ("GET", "/notes/7", "document", "<h1>Thé &amp; milk</h1>"),
        ("POST", "/api/labels", "xhr", '{"id": 4}'),
    ]
    _, _, form, landing, label = recording.exchanges
    assert form.body.fields == (("token", "k9Qz71LmA0pXw2Rt"), ("title", "Thé & milk"))
    assert (form.final, form.cookies) == (landing, {"session": SESSION})
    assert label.body.json == {"name": "Soon"}


def test_a_multipart_body_keeps_its_fields_and_names_its_files(har):
    parts = [
        ('name="títle"', "Thé\r\nand milk"),
        ('name="photo"; filename="a.png"\r\nContent-Type: image/png', ""),
    ]
    text = "".join(f"--x\r\nContent-Disposition: form-data; {head}\r\n\r\n{body}\r\n" for head, body in parts)
    entries = visit()
    entries[3]["request"]["postData"]["text"] = text + "--x--\r\n"
    entries[3]["request"]["headers"][-1]["value"] = "multipart/form-data; boundary=x"
    body = read_har(save(har, entries)).exchanges[2].body
    assert (body.fields, body.files) == (
        (("títle", "Thé\r\nand milk"),),
        (Upload("photo", "a.png", "image/png"),),
    )


def test_a_page_from_the_cache_has_its_earlier_body(har):
    again = read_har(save(har, [*visit(), entry(7, "GET", "/", status=304)])).exchanges[-1]
    assert (again.status, again.text) == (200, PAGE)


def test_a_sanitized_export_is_known_as_one(har):
    entries = visit()
    for request in (each["request"] for each in entries):
        request["headers"] = [header for header in request["headers"] if header["name"] != "Cookie"]
    assert read_har(save(har, entries)).is_sanitized


def test_the_busiest_site_is_drafted_unless_another_is_named(har, capsys):
    save(har, [entry(0, "GET", "https://search.test/?q=shop", text="<h1>Results</h1>"), *visit()])
    assert status_of(har) == 0
    assert f"upstream: {ORIGIN}\n" in capsys.readouterr().out
    assert status_of(har, "--origin", "https://search.test/") == 0
    assert "upstream: https://search.test\n" in capsys.readouterr().out


def test_what_the_file_lacks_is_named(har, capsys):
    entries = visit()
    del entries[0]["response"]["content"]["text"], entries[5]["request"]["postData"]
    entries[5]["request"]["headers"].append({"name": "Content-Length", "value": "16"})
    assert status_of(har_files.as_safari(har, entries)) == 0
    printed = capsys.readouterr()
    assert "POST" not in printed.out
    for warning in (
        "where 1 of its forms were sent",
        "what 1 of its requests sent",
        "1 of 3 responses have no",
    ):
        assert warning in printed.err


def without_bodies():
    entries = visit()
    for each in entries:
        del each["response"]["content"]["text"]
    return har_text(entries)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (without_bodies(), "export the HAR file with its content"),
        (har_text(visit())[:900], "is cut off"),
        ("", "is not JSON"),
        ("[1, 2]", "is no HAR file"),
        (har_text([{"request": {"url": 7}}]), "not as the HAR format says"),
        ("PK\3\4 and no more", "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_used_says_why_and_is_not_quoted(har, capsys, content, cause):
    har.write_text(content, "utf-8")
    assert status_of(har, "-o", har.with_name("tools.yaml")) == 2
    printed = capsys.readouterr().err
    assert cause in printed
    assert SESSION not in printed
    assert list(har.parent.iterdir()) == [har]


def test_a_file_past_the_limit_is_refused_unread(har, capsys):
    with har.open("wb") as file:
        file.truncate(MOST_HAR_BYTES + 1)
    assert status_of(har) == 2
    assert "larger than 500 MB" in capsys.readouterr().err
    with zipfile.ZipFile(har, "w") as archive:
        archive.writestr("har.har", "{}")
        archive.getinfo("har.har").file_size = MOST_HAR_BYTES + 1
    assert status_of(har) == 2
    assert "larger than 500 MB" in capsys.readouterr().err


def test_an_attached_body_comes_only_from_the_files_own_folder(har):
    har.with_name("private.txt").write_text("private")
    har.with_name("saved").mkdir()
    entries = visit()
    entries[4]["response"]["content"] = {"_file": "../private.txt"}
    assert read_har(save(har.parent / "saved" / "visit.har", entries)).exchanges[3].text is None
