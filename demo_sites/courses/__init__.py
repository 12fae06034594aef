"""An online school: a catalog, enrolment and progress for students, and authoring for its admin."""

from datetime import datetime
from pathlib import Path

from webmcp_sdk.demo_sites.courses import dashboard, pages
from webmcp_sdk.demo_sites.kit import Database, DemoSite, State, add_user, login_pages, slug
from webmcp_sdk.seeds import courses as seeds


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title=data.school,
        data=data,
        facts=seeds.facts(data),
        populate=lambda db: _populate(db, data),
        state=_state,
        routers=[pages.router, dashboard.router, login_pages()],
        now=now,
        login_path="/login",
    )


def _populate(db: Database, data: seeds.Data) -> None:
    add_user(db, data.admin.email, data.admin.password, name=data.admin.name, role="admin")
    for course in data.courses:
        details = course.model_dump(exclude={"tags", "chapters"})
        course_id = db.insert("courses", **details, handle=slug(course.name), tags=", ".join(course.tags))
        for chapter in course.chapters:
            chapter_id = db.insert("chapters", course_id=course_id, title=chapter.title)
            for position, lesson in enumerate(chapter.lessons, 1):
                db.insert("lessons", **lesson.model_dump(), chapter_id=chapter_id, position=position)


def _state(db: Database) -> State:
    lessons = db.all(
        "SELECT outline.id, name AS course, chapter, position, title, text, published"
        " FROM outline JOIN courses ON courses.id = course_id ORDER BY chapter_id, position"
    )
    return {
        "users": db.all("SELECT id, login AS email, name, role FROM users ORDER BY id"),
        "courses": db.all("SELECT id, name, description, about, tags, status FROM courses ORDER BY id"),
        "lessons": [lesson | {"published": bool(lesson["published"])} for lesson in lessons],
        "enrolments": db.all(
            "SELECT login AS user, courses.name AS course FROM enrolments"
            " JOIN users ON users.id = user_id JOIN courses ON courses.id = course_id"
            " ORDER BY enrolments.rowid"
        ),
        "completions": db.all(
            "SELECT login AS user, title AS lesson FROM completions"
            " JOIN users ON users.id = user_id JOIN lessons ON lessons.id = lesson_id"
            " ORDER BY completions.rowid"
        ),
    }
