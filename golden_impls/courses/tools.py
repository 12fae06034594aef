"""The school's tools for visitors and students. The admin's are in authoring.py."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI
from pydantic import SecretStr

from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk.demo_sites.courses.school import Account, CurrentSchool
from webmcp_sdk.demo_sites.kit import CurrentVisit, signed_in, signed_out
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.courses import authoring
from webmcp_sdk.golden_impls.courses.shapes import courses, outline, progress, summary
from webmcp_sdk.golden_impls.results import Json, Page, help_on, only, reading

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    app.include_router(authoring.router)
    csrf = Csrf(cookie="courses_csrf", header="X-CSRF-Token")
    return WebMCP(app, csrf=csrf, login_path="/login", **options)


def is_enrolled(school: CurrentSchool) -> bool:
    return bool(school.enrolments())


def can_read_lessons(school: CurrentSchool) -> bool:
    return school.is_admin or is_enrolled(school)


@router.get("/courses")
@webmcp_tool
def search_courses(school: CurrentSchool, query: str = "", page: Page = 1) -> Json:
    """Find courses by name or topic. With no query, lists all that are open."""
    found = courses(school, school.find(query), page, summary)
    return found if found["total"] else found | {"total_without_query": len(school.find())}


@router.get("/course")
@webmcp_tool(navigate="/course/{id}")
def get_course(school: CurrentSchool, name: str, page: Page = 1) -> Json:
    """Open a course by name: its description, chapters and lessons."""
    course = school.course(name)
    return outline(course, page, description=course.description, about=course.about, tags=course.tags)


@router.get("/help")
@webmcp_tool
def ask_site(school: CurrentSchool, question: str) -> Json:
    """Look up how the school works: prices, accounts, progress, roles."""
    return help_on(question, school.data.topics)


@router.post("/session")
@webmcp_tool(when=signed_out, rate_limit="10/minute", navigate="/trail")
def sign_in(
    visit: CurrentVisit, email: Annotated[str, Body()], password: Annotated[SecretStr, Body()]
) -> Json:
    """Sign in. Tools to enroll and study, and for admins the dashboard and authoring, then appear."""
    user = visit.sign_in(email, password.get_secret_value())
    return {"signed_in_as": user.name, "role": user.role}


@router.post("/accounts")
@webmcp_tool(when=signed_out, consequential=True, rate_limit="5/minute", navigate="/trail")
def sign_up(school: CurrentSchool, account: Account) -> Json:
    """Create a student account and sign in. Only for a visitor who has none."""
    user = school.sign_up(account)
    return {"signed_in_as": user.name, "role": user.role}


@router.delete("/session")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/")
def sign_out(visit: CurrentVisit) -> Json:
    """Sign out of the school."""
    visit.sign_out()
    return {"signed_out": True}


@router.put("/enrolment")
@webmcp_tool(when=signed_in, idempotent=True, goal=True, navigate="/course/{id}")
def enroll(school: CurrentSchool, course: str) -> Json:
    """Enroll in a course, by name. Returns the lesson to start with; tools to read lessons then appear."""
    return {"enrolled": True, **progress(school.enroll(course))}


@router.get("/enrolments")
@webmcp_tool(when=signed_in)
def my_learning(school: CurrentSchool, page: Page = 1) -> Json:
    """List the courses that the visitor is enrolled in, with progress and the next lesson of each."""
    return courses(school, school.enrolments(), page, progress)


@router.get("/lesson")
@webmcp_tool(when=can_read_lessons, navigate="/course/{course_id}/lesson/{id}")
def read_lesson(school: CurrentSchool, course: str, lesson: str, page: Page = 1) -> Json:
    """Read a lesson, by its course's name and its title. Reading does not mark it complete."""
    found = school.read(school.course(course), lesson)
    details = only(found, "id", "course_id", "chapter", "title") | {"complete": bool(found["done"])}
    return reading("lesson", details, page, found["text"])


@router.put("/completion")
@webmcp_tool(when=is_enrolled, idempotent=True, navigate="/course/{id}")
def mark_lesson(school: CurrentSchool, course: str, lesson: str, complete: bool = True) -> Json:
    """Mark a lesson complete, or not, by its course's name and its title. Returns the next lesson."""
    updated = school.mark(course, lesson, done=complete)
    marked = updated.lesson(lesson)
    return {"lesson": marked["title"], "complete": bool(marked["done"]), **progress(updated)}


@router.delete("/enrolment")
@webmcp_tool(
    when=is_enrolled,
    consequential=True,
    confirm="Leave {course} and erase your progress in it?",
    navigate="/trail",
)
def leave_course(school: CurrentSchool, course: str) -> Json:
    """Leave a course, by name. This erases the visitor's progress in it."""
    return {"left": school.leave(course).name}
