import json

import pytest

from tests.sites.probes import Agent
from tests.sites.visitor import Visitor, text
from tests.toolkit.conformance.golden import failed_checks
from webmcp_sdk.demo_sites.courses.school import Course
from webmcp_sdk.golden_impls import build
from webmcp_sdk.seeds import courses as seeds
from webmcp_sdk.testing import ToolClient

COURSE = "Evaluation Foundations"
FIRST, SECOND = "What Evaluation Means", "Setting Up Your First Test"
ROBIN = {"name": "Robin", "email": "robin@example.com", "password": "paper-lantern"}
LESSON = {"chapter": "Start", "title": "Hello", "text": "Hi."}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("courses")
    return build("courses", directory, store=f"sqlite:///{directory}/calls.sqlite3")


@pytest.fixture
def site(built):
    built.reset()
    return built


@pytest.fixture
def admin(site):
    visitor = Visitor(site)
    visitor.submit("/login", login=site.data.admin.email, password=site.data.admin.password)
    return visitor


@pytest.fixture
def student(site):
    visitor = Visitor(site)
    visitor.submit("/signup", **ROBIN, role="admin")
    return visitor


def test_the_default_seed_holds_the_benchmarks_facts(site):
    assert site.facts["course_names"] == [COURSE]
    assert site.facts["chapters"] == ["Foundations", "Applied Practice"]
    assert site.facts["published_lessons"] == [FIRST, SECOND, "Reading the Results", "Iterating on Findings"]
    assert "deterministic" in site.facts["course"]["description"]
    assert (len(site.state()["users"]), site.state()["enrolments"]) == (1, [])


def test_seeds_vary_every_answer():
    runs = [seeds.facts(seeds.load(seed)) for seed in (-1, 1, 2, 3, 4, 5, 10**30)]
    for name in ("course", "keyword", "chapters", "published_lessons", "maybe_offered", "admin"):
        assert len({json.dumps(facts[name]) for facts in runs}) > 1, name
    assert any(facts["all_lessons"] != facts["published_lessons"] for facts in runs)


def test_lessons_open_on_enrolment_and_leaving_erases_progress(site, student):
    assert Visitor(site).open("/course/1/lesson/1").url.path == "/login"
    assert student.open("/course/1/lesson/1").status_code == 403
    for _ in range(2):
        student.submit("/course/1/enroll")
    assert text(student.submit("/course/1/lesson/1", done=True), "h1") == SECOND
    assert "1 of 4 lessons complete" in text(student.open("/trail"))
    assert site.state()["enrolments"] == [{"user": ROBIN["email"], "course": COURSE}]
    student.submit("/course/1/leave")
    assert site.state()["enrolments"] == site.state()["completions"] == []


def test_sign_up_refuses_a_short_password_and_a_taken_email(site):
    visitor = Visitor(site)
    assert "too short" in text(visitor.submit("/signup", **ROBIN | {"password": "short"}))
    assert "already has" in text(visitor.submit("/signup", **ROBIN | {"email": "ADMIN@webmcp-eval.com"}))
    assert (len(site.state()["users"]), site.state()["sessions"]) == (1, [])


def test_a_student_cannot_author(site, student):
    before, editor = site.state(), "/dash/courses/1"
    form = {"name": "Mine", "description": "Mine", "csrf_token": student.token, **LESSON}
    for path in ("", "/delete", "/lessons", "/lessons/1", "/lessons/1/delete"):
        assert student.post(editor + path, data=form).status_code == 403, path
    assert student.get(editor).status_code == 403
    assert student.api("POST", "/api/dash/courses", **form).status_code == 403
    assert student.api("DELETE", f"/api/dash/course?course={COURSE}").status_code == 403
    assert site.state() == before


def test_drafts_are_the_admins_alone(admin, student):
    admin.submit("/dash/courses", name="Secret Plans", description="Not yet")
    admin.submit("/dash/courses/1/lessons/1", published=False)
    assert "Secret Plans" in text(admin.open("/dash/courses"))
    assert student.get("/course/2").status_code == 404
    assert student.api("GET", "/api/courses", query="secret").json()["total"] == 0
    assert "Plans" not in student.api("GET", "/api/course", name="secret").text
    assert FIRST not in text(student.submit("/course/1/enroll"))
    assert student.get("/course/1/lesson/1").status_code == 404


def test_a_published_course_always_has_something_to_read(site, admin):
    admin.submit("/dash/courses", name="<b>New</b>", description="One line")
    assert "needs a published lesson" in text(admin.submit("/dash/courses/2", status="published"))
    admin.submit("/dash/courses/2/lessons", **LESSON)
    assert text(admin.submit("/dash/courses/2", status="published"), "h1") == "<b>New</b>"
    before = site.state()
    assert "needs a published lesson" in text(admin.submit("/dash/courses/2/lessons/5/delete"))
    assert "already has a lesson" in text(admin.submit("/dash/courses/2/lessons", **LESSON))
    assert "already a course" in text(admin.submit("/dash/courses/2", name=COURSE.lower()))
    assert site.state() == before


def test_a_course_with_students_can_only_be_archived(admin, student):
    student.submit("/course/1/enroll")
    assert "Archive it instead" in text(admin.submit("/dash/courses/1/delete"))
    assert "Archive it instead" in text(admin.submit("/dash/courses/1", status="draft"))
    admin.submit("/dash/courses/1", status="archived")
    assert text(student.open("/course/1/lesson/1"), "h1") == FIRST
    assert "Only a published course" in text(admin.submit("/course/1/enroll"))


def test_part_of_a_name_deletes_nothing(site, admin):
    before = site.state()
    assert COURSE in admin.api("DELETE", "/api/dash/course?course=evaluation").text
    assert SECOND in admin.api("DELETE", f"/api/dash/lesson?course={COURSE}&lesson=test").text
    assert site.state() == before


def test_lessons_move_and_an_empty_chapter_goes(admin):
    def update(lesson, **changes):
        response = admin.api("PATCH", f"/api/dash/lesson?course=evaluation&lesson={lesson}", **changes)
        return [chapter["lessons"] for chapter in response.json()["chapters"]]

    assert update(SECOND, position=1)[0] == [SECOND, FIRST]
    update("reading", chapter="foundations", position=2)
    assert update("iterating", chapter="Foundations") == [
        [SECOND, "Reading the Results", FIRST, "Iterating on Findings"]
    ]


def test_an_optional_field_can_be_emptied_in_the_form(site, admin):
    admin.submit("/dash/courses/1", name=COURSE, about="", tags="")
    assert [(course["about"], course["tags"]) for course in site.state()["courses"]] == [("", "")]


def test_the_start_catalog_is_lean_and_gives_no_answer_away(site):
    with Agent(site) as agent:
        catalog = agent.catalog().lower()
    assert len(catalog) <= 1300
    assert not [word for word in ("evaluation", "foundations", "deterministic", "machine") if word in catalog]


def test_at_scale_results_stay_small_and_a_long_lesson_comes_in_pages(tmp_path):
    site = build("courses", tmp_path, seed=2, scale=1000, store=f"sqlite:///{tmp_path}/calls")
    assert site.facts == seeds.facts(seeds.load(2))
    course, long_text = site.facts["course"]["name"], "Word after word. " * 100
    with ToolClient(site.app) as agent:
        agent.call("sign_in", email=site.data.admin.email, password=site.data.admin.password)
        results = [
            agent.call("search_courses", query="evening class"),
            agent.call("view_dashboard"),
            agent.call("get_course", name=course),
            agent.call("add_lesson", course=course, **LESSON | {"text": long_text}),
            *(agent.call("read_lesson", course=course, lesson="Hello", page=page) for page in (1, 2)),
        ]
    assert results[1]["total"] == 1000 * len(site.facts["course_names"])
    assert results[-2]["text"] + results[-1]["text"] == long_text
    assert all("error" not in result and len(json.dumps(result)) <= 1500 for result in results)


@pytest.mark.slow
def test_starting_at_the_wrong_lesson_fails_its_task(monkeypatch):
    monkeypatch.setattr(Course, "next_lesson", property(lambda course: course.published[-1]))
    assert failed_checks("courses", "lh-7") == {"lh-7": {"saw", "answer"}}
