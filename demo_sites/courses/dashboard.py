"""The pages on which the admin writes courses."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from webmcp_sdk.demo_sites.courses.authoring import (
    About,
    Author,
    CourseChanges,
    CurrentAuthor,
    LessonChanges,
    NewCourse,
    NewLesson,
    Tags,
)
from webmcp_sdk.demo_sites.courses.pages import Page, listing
from webmcp_sdk.demo_sites.courses.school import Course
from webmcp_sdk.demo_sites.kit import CurrentEditForm, Row

router = APIRouter(prefix="/dash/courses")


class CourseForm(CourseChanges):
    """FastAPI takes an emptied field of a form for one left out, so here that must mean empty."""

    about: About = ""
    tags: Tags = ""


@router.get("")
def overview(author: CurrentAuthor, q: str = "", page: Page = 1) -> Response:
    return listing(author.school, "dashboard.html", author.school.find(q, everything=True), page, q=q)


@router.get("/new")
def new_course(author: CurrentAuthor) -> Response:
    return author.visit.render("edit_course.html", course=None, editing=None)


@router.post("")
def create_course(author: CurrentAuthor, new: Annotated[NewCourse, Form()]) -> Response:
    return _to_editor(author, author.create(new), "Draft created. Add a lesson, then publish the course.")


@router.get("/{course_id}")
def edit_course(author: CurrentAuthor, course_id: int) -> Response:
    course = author.school.course(course_id)
    return author.visit.render("edit_course.html", course=course, editing=vars(course))


@router.post("/{course_id}")
def update_course(
    author: CurrentAuthor, course_id: int, changes: Annotated[CourseForm, Form()], form: CurrentEditForm
) -> Response:
    with author.db.transaction():
        form.refuse_if_stale(vars(author.school.course(course_id)))
        course = author.update(course_id, changes)
    return _to_editor(author, course, "Course saved.")


@router.post("/{course_id}/delete")
def delete_course(author: CurrentAuthor, course_id: int) -> Response:
    return author.visit.redirect(router.prefix, f"Deleted {author.delete(course_id).name}.")


@router.get("/{course_id}/lessons/new")
def new_lesson(author: CurrentAuthor, course_id: int) -> Response:
    return author.visit.render("edit_lesson.html", course=author.school.course(course_id), lesson=None)


@router.post("/{course_id}/lessons")
def add_lesson(author: CurrentAuthor, course_id: int, new: Annotated[NewLesson, Form()]) -> Response:
    return _to_editor(author, author.add_lesson(course_id, new), "Lesson added.")


@router.get("/{course_id}/lessons/{lesson_id}")
def edit_lesson(author: CurrentAuthor, course_id: int, lesson_id: int) -> Response:
    course = author.school.course(course_id)
    return author.visit.render("edit_lesson.html", course=course, lesson=_lesson_fields(course, lesson_id))


@router.post("/{course_id}/lessons/{lesson_id}")
def update_lesson(
    author: CurrentAuthor,
    course_id: int,
    lesson_id: int,
    changes: Annotated[LessonChanges, Form()],
    form: CurrentEditForm,
) -> Response:
    with author.db.transaction():
        form.refuse_if_stale(_lesson_fields(author.school.course(course_id), lesson_id))
        course = author.update_lesson(course_id, lesson_id, changes)
    return _to_editor(author, course, "Lesson saved.")


@router.post("/{course_id}/lessons/{lesson_id}/delete")
def delete_lesson(author: CurrentAuthor, course_id: int, lesson_id: int) -> Response:
    return _to_editor(author, author.delete_lesson(course_id, lesson_id), "Lesson deleted.")


def _lesson_fields(course: Course, lesson_id: int) -> Row:
    """The lesson as its form shows it. Stored positions may have gaps."""
    lesson = course.lesson(lesson_id)
    return lesson | {"position": course.chapters[lesson["chapter"]].index(lesson) + 1}


def _to_editor(author: Author, course: Course, message: str) -> Response:
    return author.visit.redirect(f"{router.prefix}/{course.id}", message)
