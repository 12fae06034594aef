"""The school's rules for writing courses. Only the admin gets an `Author`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, Field

from webmcp_sdk.demo_sites.courses.school import Course, CurrentSchool, require_full_name
from webmcp_sdk.demo_sites.kit import LINE_FEEDS, NOT_BLANK, Refused, Row, Text, slug
from webmcp_sdk.seeds.courses import Status

About = Annotated[str, Field(max_length=500, description="A longer introduction"), LINE_FEEDS]
Tags = Annotated[str, Field(max_length=80, description="Separated by commas")]
LessonText = Annotated[str, Field(min_length=1, max_length=20_000), LINE_FEEDS, NOT_BLANK]


class NewCourse(BaseModel):
    name: Text
    description: Text = Field(description="One line")
    about: About = ""
    tags: Tags = ""


class CourseChanges(BaseModel):
    name: Text | None = None
    description: Text | None = None
    about: About | None = None
    tags: Tags | None = None
    status: Status | None = None


class NewLesson(BaseModel):
    chapter: Text = Field(description="A chapter's title. A new title starts a new chapter")
    title: Text
    text: LessonText
    published: bool = True


class LessonChanges(BaseModel):
    chapter: Text | None = None
    title: Text | None = None
    text: LessonText | None = None
    published: bool | None = None
    position: int | None = Field(None, ge=1, description="Its place in the chapter, from 1")


class Author:
    def __init__(self, school: CurrentSchool) -> None:
        school.visit.require_user("admin")
        self.school = school
        self.visit = school.visit
        self.db = school.db

    def create(self, new: NewCourse) -> Course:
        """A course starts as a draft, since it has no lessons yet."""
        with self.db.transaction():
            key = self.db.insert("courses", **new.model_dump(), handle=self._handle(new.name), status="draft")
            return self.school.course(key)

    def update(self, key: int | str, changes: CourseChanges) -> Course:
        values = _given(changes)
        with self._editing(key) as course:
            if changes.status == "draft" and course.students:
                raise Refused(f"{course.name} has students, who cannot see a draft. Archive it instead.", 409)
            if changes.name:
                values["handle"] = self._handle(changes.name, course.id)
            self._set("courses", course.id, values)
        return self.school.course(course.id)

    def delete(self, key: int | str) -> Course:
        with self.db.transaction():
            course = self.school.course(key)
            require_full_name(key, course.name)
            if course.students:
                raise Refused(f"{course.name} has students, who would lose it. Archive it instead.", 409)
            self.db.run("DELETE FROM courses WHERE id = ?", course.id)
        return course

    def add_lesson(self, key: int | str, new: NewLesson) -> Course:
        with self._editing(key) as course:
            _check_title(course, new.title)
            self.db.insert(
                "lessons", **new.model_dump(exclude={"chapter"}), **self._end_of(course, new.chapter)
            )
        return self.school.course(course.id)

    def update_lesson(self, key: int | str, lesson_key: int | str, changes: LessonChanges) -> Course:
        values = _given(changes)
        with self._editing(key) as course:
            lesson = course.lesson(lesson_key)
            if changes.title:
                _check_title(course, changes.title, lesson["id"])
            end = self._end_of(course, values.pop("chapter", lesson["chapter"]))
            if end["chapter_id"] != lesson["chapter_id"]:
                values |= end
            self._set("lessons", lesson["id"], values)
            if changes.position:
                self._place(lesson["id"], end["chapter_id"], changes.position)
        return self.school.course(course.id)

    def delete_lesson(self, key: int | str, lesson_key: int | str) -> Course:
        with self._editing(key) as course:
            lesson = course.lesson(lesson_key)
            require_full_name(lesson_key, lesson["title"])
            self.db.run("DELETE FROM lessons WHERE id = ?", lesson["id"])
        return self.school.course(course.id)

    @contextmanager
    def _editing(self, key: int | str) -> Iterator[Course]:
        """One edit, which is undone if it leaves a published course with nothing to read."""
        with self.db.transaction():
            yield (course := self.school.course(key))
            self.db.run(
                "DELETE FROM chapters WHERE course_id = ? AND id NOT IN (SELECT chapter_id FROM lessons)",
                course.id,
            )
            edited = self.school.course(course.id)
            if edited.status == "published" and not edited.published:
                raise Refused("A published course needs a published lesson. Add one first.", 409)

    def _handle(self, name: str, own_id: int | None = None) -> str:
        if not (handle := slug(name)):
            raise Refused("A course's name needs a letter or a digit. Choose another.")
        if taken := self.db.value(
            "SELECT name FROM courses WHERE handle = ? AND id IS NOT ?", handle, own_id
        ):
            raise Refused(f"There is already a course called {taken}. Choose another name.", 409)
        return handle

    def _end_of(self, course: Course, chapter: str) -> Row:
        """The place after a chapter's last lesson. A new title starts a chapter."""
        key = self.db.value("SELECT id FROM chapters WHERE course_id = ? AND title = ?", course.id, chapter)
        key = key or self.db.insert("chapters", course_id=course.id, title=chapter)
        last = self.db.value("SELECT max(position) FROM lessons WHERE chapter_id = ?", key)
        return {"chapter_id": key, "position": (last or 0) + 1}

    def _place(self, lesson_id: int, chapter_id: int, position: int) -> None:
        others = self.db.all(
            "SELECT id FROM lessons WHERE chapter_id = ? AND id != ? ORDER BY position", chapter_id, lesson_id
        )
        others.insert(position - 1, {"id": lesson_id})
        for place, lesson in enumerate(others, 1):
            self._set("lessons", lesson["id"], {"position": place})

    def _set(self, table: str, key: int, values: Row) -> None:
        for column, value in values.items():  # the names are the models' fields, never input
            self.db.run(f"UPDATE {table} SET {column} = ? WHERE id = ?", value, key)


def _given(changes: BaseModel) -> Row:
    if values := changes.model_dump(exclude_none=True):
        return values
    raise Refused(f"Nothing to change. Give at least one of: {', '.join(type(changes).model_fields)}.")


def _check_title(course: Course, title: str, own_id: int | None = None) -> None:
    if any(one["title"].casefold() == title.casefold() and one["id"] != own_id for one in course.lessons):
        raise Refused(f"{course.name} already has a lesson called {title}. Choose another title.", 409)


CurrentAuthor = Annotated[Author, Depends()]
