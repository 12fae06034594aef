import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from fastapi import APIRouter

from tests.sites.visitor import Visitor, text
from webmcp_sdk.demo_sites import kit
from webmcp_sdk.seeds import Record, Topic

router = APIRouter()


@router.get("/")
def home(visit: kit.CurrentVisit):
    return visit.render("layout.html")


@router.get("/private")
@router.get("/api/private")
def private(visit: kit.CurrentVisit, role: str = "editor"):
    return {"name": visit.require_user(role).name, "now": visit.now}


@router.post("/api/notes")
def add_note(visit: kit.CurrentVisit):
    return visit.db.insert("notes", body="new")


@router.post("/notes")
def add_note_slowly(visit: kit.CurrentVisit):
    time.sleep(0.1)
    add_note(visit)
    return visit.redirect("/", "Noted.")


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "notes"
    for part in ("static", "templates"):
        (folder / part).mkdir(parents=True)
    (folder / "schema.sql").write_text("CREATE TABLE notes (body TEXT);")
    (folder / "templates/layout.html").write_text('{% extends "kit/base.html" %}')
    return kit.DemoSite(
        folder,
        folder / "data",
        title="Notes",
        data=Record(),
        facts={},
        populate=lambda db: kit.add_user(db, "ada@example.test", "open sesame", name="Ada", role="editor"),
        state=lambda db: {"notes": db.all("SELECT * FROM notes")},
        routers=[router, kit.login_pages()],
        now=datetime(2030, 1, 2, 3, 4),
        login_path="/login",
    )


@pytest.fixture
def visitor(notes):
    notes.reset()
    return Visitor(notes)


def sign_in(visitor, password="open sesame", **fields):
    return visitor.submit("/login", login="Ada@example.test", password=password, **fields)


def test_a_write_needs_this_sessions_token(notes, visitor):
    stranger = Visitor(notes).token
    assert visitor.post("/api/notes").status_code == 403
    assert visitor.post("/api/notes", data={"csrf_token": "é"}).status_code == 403
    assert visitor.post("/api/notes", headers={"X-CSRF-Token": stranger}).status_code == 403
    assert notes.state()["notes"] == []
    visitor.api("POST", "/api/notes")
    visitor.submit("/api/notes")
    assert len(notes.state()["notes"]) == 2


def test_cookies_are_named_for_the_site_and_scripts_read_only_the_token(visitor):
    session, csrf = visitor.page.headers.get_list("set-cookie")
    assert session.startswith("notes_session=") and "HttpOnly" in session
    assert csrf.startswith("notes_csrf=") and "HttpOnly" not in csrf
    assert "set-cookie" not in visitor.get("/").headers


def test_signing_in_and_out(notes, visitor):
    assert visitor.get("/api/private").status_code == 401
    assert visitor.open("/private").url.params["next"] == "/private"
    before = visitor.cookies["notes_session"]
    assert sign_in(visitor, next="/private").json() == {"name": "Ada", "now": "2030-01-02T03:04:00+00:00"}
    assert visitor.cookies["notes_session"] != before
    assert notes.state()["sessions"] == [{"user": "ada@example.test", "role": "editor"}]
    assert "needs the role admin" in visitor.api("GET", "/api/private", role="admin").json()["detail"]
    assert "signed out" in text(visitor.submit("/logout"))
    assert notes.state()["sessions"] == []


def test_a_wrong_password_is_refused_once_and_never_kept(notes, visitor):
    visitor.open("/login")
    page = sign_in(visitor, "guess-123")
    assert "not right" in text(page, "[role=alert]")
    assert 'value="Ada@example.test"' in page.text and "guess-123" not in page.text
    assert "not right" not in visitor.open("/login").text
    assert notes.state()["sessions"] == []
    assert "open sesame" not in str(notes.db.all("SELECT * FROM users"))


@pytest.mark.parametrize("target", ["//elsewhere.test", "/\\elsewhere.test", "https://elsewhere.test"])
def test_sign_in_never_leads_off_the_site(visitor, target):
    assert sign_in(visitor, next=target).url == "http://testserver/"


def test_reset_ends_sessions_and_drops_records(notes, visitor):
    sign_in(visitor)
    visitor.api("POST", "/api/notes")
    notes.reset()
    assert notes.state() == {"notes": [], "sessions": []}
    assert visitor.get("/api/private").status_code == 401


def test_a_refusal_undoes_its_transaction(notes, visitor):
    with pytest.raises(kit.Refused, match="already has an account"), notes.db.transaction():
        notes.db.insert("notes", body="half")
        kit.add_user(notes.db, "ADA@example.test", None, name="Again")
    assert notes.state()["notes"] == []


def test_the_clock_runs_unless_fixed():
    assert datetime.now(UTC) <= kit.Clock().now() <= datetime.now(UTC)


def test_pick_takes_one_reading_or_lists_the_choices():
    names = ["Deep Massage", "Hot Massage", "Café Visit"]
    assert kit.pick("cafe", names, "service") == "Café Visit"
    assert kit.pick("hot-massage", names, "service") == "Hot Massage"
    with pytest.raises(kit.Refused, match=r"More than one .* Deep Massage, Hot Massage\."):
        kit.pick("massage", names, "service")
    with pytest.raises(kit.Refused, match=r"no room 'Rom 777'\. Choose from: Room 777, .* and 990 more\."):
        kit.pick("Rom 777", [f"Room {n}" for n in range(1000)], "room")


def test_answers_rank_topics_and_admit_to_none():
    topics = [Topic(title="Tickets", text="Recorded on a list."), Topic(title="Recording", text="We film.")]
    assert kit.answers("Is it recorded?", topics) == topics[::-1]
    assert kit.answers("What's the parking policy?", topics) == []


def test_one_word_in_passing_is_no_answer():
    schedule = Topic(title="Schedule", text="Live coding at ten.")
    access = Topic(title="Accessibility", text="Talks have live captions.")
    assert kit.answers("live captions", [schedule]) == []
    assert kit.answers("live captions", [schedule, access]) == [access]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("shirts", ["T-Shirt", "Sweatshirt"]),
        ("sweat", ["Sweatshirt"]),
        ("t-shirt", ["T-Shirt"]),
        ("an", ["Anna"]),
        ("c++", ["C++"]),
        ("C#", ["C#"]),
        ("c", ["C++", "C#"]),
        ("hat", []),
    ],
)
def test_a_search_finds_whole_words_and_then_parts(query, found):
    assert kit.search(query, ["Sweatshirt", "T-Shirt", "Anna", "C++", "C#"], str) == found


def test_signs_count_in_a_name_but_not_between_names():
    names = ["C", "C++", "C#", "C++17", "ada+news", "Room #4"]
    slugs = ["c", "c-plus-plus", "c-sharp", "c-plus-plus-17", "ada-news", "room-4"]
    assert list(map(kit.slug, names)) == slugs
    assert kit.pick("c#", names, "language") == "C#"


def test_a_repeat_waits_for_the_first_submission_and_shares_its_result(notes, visitor):
    with ThreadPoolExecutor(4) as pool:
        pages = list(pool.map(lambda _: visitor.submit("/notes", form_id="one"), range(4)))
    assert [page.url.path for page in pages] == ["/"] * 4
    assert len(notes.state()["notes"]) == 1
    assert text(visitor.submit("/notes", form_id="one")) == "Noted."
    visitor.submit("/notes", form_id="two")
    assert len(notes.state()["notes"]) == 2


def test_another_browser_cannot_repeat_a_sign_in(notes, visitor):
    form = {"form_id": "one", "csrf_token": visitor.token}
    sign_in(visitor, **form)
    other = Visitor(notes)
    assert "out of date" in text(sign_in(other, **form))
    assert [one.get("/api/private").status_code for one in (visitor, other)] == [200, 401]


def test_a_look_up_that_fails_returns_to_its_form_unless_that_is_the_same_page(visitor):
    sign_in(visitor)
    wrong = "http://testserver/private?role=edtior"
    page = visitor.get(wrong, headers={"Referer": "http://testserver/"})
    assert page.url.path == "/" and "edtior" in text(page, "[role=alert]")
    assert visitor.get(wrong, headers={"Referer": wrong}).status_code == 403
