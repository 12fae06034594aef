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
    return author.visit.render("edit_course.html", course=None)


@router.post("")
def create_course(author: CurrentAuthor, new: Annotated[NewCourse, Form()]) -> Response:
    return _to_editor(author, author.create(new), "Draft created. Add a lesson, then publish the course.")


@router.get("/{course_id}")
def edit_course(author: CurrentAuthor, course_id: int) -> Response:
    return author.visit.render("edit_course.html", course=author.school.course(course_id))


@router.post("/{course_id}")
def update_course(author: CurrentAuthor, course_id: int, changes: Annotated[CourseForm, Form()]) -> Response:
    return _to_editor(author, author.update(course_id, changes), "Course saved.")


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
    return author.visit.render("edit_lesson.html", course=course, lesson=course.lesson(lesson_id))


@router.post("/{course_id}/lessons/{lesson_id}")
def update_lesson(
    author: CurrentAuthor, course_id: int, lesson_id: int, changes: Annotated[LessonChanges, Form()]
) -> Response:
    return _to_editor(author, author.update_lesson(course_id, lesson_id, changes), "Lesson saved.")


@router.post("/{course_id}/lessons/{lesson_id}/delete")
def delete_lesson(author: CurrentAuthor, course_id: int, lesson_id: int) -> Response:
    return _to_editor(author, author.delete_lesson(course_id, lesson_id), "Lesson deleted.")


def _to_editor(author: Author, course: Course, message: str) -> Response:
    return author.visit.redirect(f"{router.prefix}/{course.id}", message)
