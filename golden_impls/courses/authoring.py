"""The tools for writing courses. `CurrentAuthor` refuses everyone but the admin, tool call or not."""

from fastapi import APIRouter

from webmcp_sdk import webmcp_tool
from webmcp_sdk.demo_sites.courses.authoring import (
    CourseChanges,
    CurrentAuthor,
    LessonChanges,
    NewCourse,
    NewLesson,
)
from webmcp_sdk.demo_sites.courses.school import CurrentSchool
from webmcp_sdk.golden_impls.courses.shapes import courses, figures, saved, saved_course, saved_lesson
from webmcp_sdk.golden_impls.results import Json, Page

EDITOR = "/dash/courses/{id}"

router = APIRouter(prefix="/api/dash")


def is_admin(school: CurrentSchool) -> bool:
    return school.is_admin


@router.get("/courses")
@webmcp_tool(when=is_admin)
def view_dashboard(author: CurrentAuthor, query: str = "", page: Page = 1) -> Json:
    """List all courses, drafts too, with their numbers of published lessons, draft lessons and students."""
    school = author.school
    found = courses(school, school.find(query, everything=True), page, figures)
    return found if found["total"] else found | {"total_without_query": len(school.find(everything=True))}


@router.post("/courses")
@webmcp_tool(when=is_admin, navigate=EDITOR)
def create_course(author: CurrentAuthor, new: NewCourse) -> Json:
    """Create a course as a draft. To publish it, add a lesson, then set its status with update_course."""
    return saved_course(author.create(new))


@router.patch("/course")
@webmcp_tool(when=is_admin, navigate=EDITOR)
def update_course(author: CurrentAuthor, course: str, changes: CourseChanges) -> Json:
    """Edit, rename, publish or archive the course that is named. Fields left out stay as they are."""
    return saved_course(author.update(course, changes))


@router.delete("/course")
@webmcp_tool(
    when=is_admin,
    consequential=True,
    confirm="Delete the course {course} and all its lessons, for good?",
    navigate="/dash/courses",
)
def delete_course(author: CurrentAuthor, course: str) -> Json:
    """Delete a course, by name, with all its lessons. One that has students can only be archived."""
    return {"deleted": author.delete(course).name}


@router.post("/lessons")
@webmcp_tool(when=is_admin, navigate=EDITOR)
def add_lesson(author: CurrentAuthor, course: str, new: NewLesson) -> Json:
    """Add a lesson at the end of a chapter of the course that is named."""
    updated = author.add_lesson(course, new)
    return saved_lesson(updated, updated.lesson(new.title))


@router.patch("/lesson")
@webmcp_tool(when=is_admin, navigate=EDITOR)
def update_lesson(author: CurrentAuthor, course: str, lesson: str, changes: LessonChanges) -> Json:
    """Edit, move or publish a lesson, by its course's name and its present title. Fields left out stay."""
    updated = author.update_lesson(course, lesson, changes)
    return saved_lesson(updated, updated.lesson(changes.title or lesson))


@router.delete("/lesson")
@webmcp_tool(
    when=is_admin,
    consequential=True,
    confirm="Delete the lesson {lesson} from {course}, for good?",
    navigate=EDITOR,
)
def delete_lesson(author: CurrentAuthor, course: str, lesson: str) -> Json:
    """Delete a lesson, by its course's name and its title. A chapter goes with its last lesson."""
    return saved(author.delete_lesson(course, lesson))
