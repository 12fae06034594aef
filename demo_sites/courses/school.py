"""The school's rules for visitors and students."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, SecretStr

from webmcp_sdk.demo_sites.kit import (
    CurrentVisit,
    Email,
    Refused,
    Row,
    Text,
    User,
    add_user,
    pick,
    search,
    slug,
)
from webmcp_sdk.seeds.courses import Data

MIN_PASSWORD = 8


class Account(BaseModel):
    name: Text
    email: Email
    password: SecretStr


@dataclass(frozen=True)
class Course:
    """A course as one visitor may see it. Lessons are in order, and each says whether it is `done`."""

    id: int
    handle: str
    name: str
    description: str
    about: str
    tags: str
    status: str
    lessons: list[Row]
    enrolled: bool
    students: int

    @property
    def published(self) -> list[Row]:
        return [lesson for lesson in self.lessons if lesson["published"]]

    @property
    def chapters(self) -> dict[str, list[Row]]:
        chapters: dict[str, list[Row]] = {}
        for lesson in self.lessons:
            chapters.setdefault(lesson["chapter"], []).append(lesson)
        return chapters

    @property
    def completed(self) -> int:
        return sum(lesson["done"] for lesson in self.published)

    @property
    def next_lesson(self) -> Row | None:
        return next((lesson for lesson in self.published if not lesson["done"]), None)

    def lesson(self, key: int | str) -> Row:
        """A lesson by its id, its title, or enough of its title."""
        if isinstance(key, str):
            return pick(key, self.lessons, "lesson", itemgetter("title"))
        for lesson in self.lessons:
            if lesson["id"] == key:
                return lesson
        raise Refused(f"{self.name} has no such lesson.", 404)


class School:
    def __init__(self, visit: CurrentVisit) -> None:
        self.visit = visit
        self.db = visit.db
        self.data: Data = visit.site.data

    @property
    def is_admin(self) -> bool:
        return (user := self.visit.user) is not None and user.role == "admin"

    def sign_up(self, account: Account) -> User:
        password = account.password.get_secret_value()
        if len(password) < MIN_PASSWORD:
            raise Refused(f"That password is too short. Use at least {MIN_PASSWORD} characters.")
        add_user(self.db, account.email, password, name=account.name, role="student")
        return self.visit.sign_in(account.email, password)

    def find(self, query: str = "", *, everything: bool = False) -> list[int]:
        """The ids of published courses. A search finds archived ones too, and lists them last."""
        rows = self.db.all(
            "SELECT id, name || ' ' || tags || ' ' || description AS text FROM courses"
            " WHERE status = 'published' OR (status = 'archived' AND ?) OR ?"
            " ORDER BY status = 'archived', id",
            bool(query.strip()),
            everything and self.is_admin,
        )
        return [row["id"] for row in search(query, rows, itemgetter("text"))]

    def course(self, key: int | str) -> Course:
        """A course by its id, its name, or enough of its name. Only the admin sees drafts."""
        user, admin = self.visit.user, self.is_admin
        user_id = user.id if user else None
        visible = "SELECT * FROM courses WHERE (status != 'draft' OR ?)"
        if isinstance(key, int):
            row = self.db.one(f"{visible} AND id = ?", admin, key)
        else:
            row = self.db.one(f"{visible} AND handle = ?", admin, slug(key)) or pick(
                key,
                self.db.all(f"{visible} ORDER BY status = 'archived', id", admin),
                "course",
                itemgetter("name"),
            )
        if row is None:
            raise Refused("There is no such course. It may have been deleted.", 404)
        lessons = self.db.all(
            "SELECT outline.*, user_id IS NOT NULL AS done FROM outline"
            " LEFT JOIN completions ON lesson_id = id AND user_id = ?"
            " WHERE course_id = ? AND (published OR ?) ORDER BY chapter_id, position",
            user_id,
            row["id"],
            admin,
        )
        students = self.db.all("SELECT user_id FROM enrolments WHERE course_id = ?", row["id"])
        return Course(
            **row, lessons=lessons, enrolled={"user_id": user_id} in students, students=len(students)
        )

    def enrolments(self) -> list[int]:
        """The ids of this student's courses, the latest first."""
        user = self.visit.require_user()
        rows = self.db.all("SELECT course_id FROM enrolments WHERE user_id = ? ORDER BY rowid DESC", user.id)
        return [row["course_id"] for row in rows]

    def enroll(self, key: int | str) -> Course:
        """Enrolling a second time changes nothing."""
        user = self.visit.require_user()
        with self.db.transaction():
            course = self.course(key)
            if not course.enrolled:
                if course.status != "published":
                    raise Refused(
                        f"Only a published course takes students, and {course.name} is not one.", 409
                    )
                self.db.insert("enrolments", user_id=user.id, course_id=course.id)
            return self.course(course.id)

    def leave(self, key: int | str) -> Course:
        user = self.visit.require_user()
        with self.db.transaction():
            course = _enrolled(self.course(key))
            require_full_name(key, course.name)
            self.db.run("DELETE FROM enrolments WHERE user_id = ? AND course_id = ?", user.id, course.id)
            self.db.run(
                "DELETE FROM completions WHERE user_id = ?"
                " AND lesson_id IN (SELECT id FROM outline WHERE course_id = ?)",
                user.id,
                course.id,
            )
        return course

    def read(self, course: Course, lesson: int | str) -> Row:
        """A lesson's text is for the course's students, and for the admin."""
        self.visit.require_user()
        return (course if self.is_admin else _enrolled(course)).lesson(lesson)

    def mark(self, key: int | str, lesson_key: int | str, *, done: bool) -> Course:
        user = self.visit.require_user()
        with self.db.transaction():
            course = _enrolled(self.course(key))
            lesson = course.lesson(lesson_key)
            if not lesson["published"]:
                raise Refused(f"{lesson['title']} is a draft. Publish it first.", 409)
            self.db.run("DELETE FROM completions WHERE user_id = ? AND lesson_id = ?", user.id, lesson["id"])
            if done:
                self.db.insert("completions", user_id=user.id, lesson_id=lesson["id"])
            return self.course(course.id)


def require_full_name(key: int | str, name: str) -> None:
    """Part of a name finds a record, but is not enough to destroy one."""
    if isinstance(key, str) and slug(key) != slug(name):
        raise Refused(f"This cannot be undone, so give the name in full. Did you mean {name}?")


def _enrolled(course: Course) -> Course:
    if not course.enrolled:
        raise Refused(f"You are not enrolled in {course.name}. Its lessons open once you enrol.", 403)
    return course


CurrentSchool = Annotated[School, Depends()]
