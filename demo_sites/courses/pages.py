"""The school's pages for visitors and students."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response

from webmcp_sdk.demo_sites.courses.school import Account, CurrentSchool, School

PAGE_SIZE = 12
Page = Annotated[int, Query(ge=1)]

router = APIRouter()


def listing(school: School, template: str, ids: list[int], page: int, **context: Any) -> Response:
    courses = [school.course(key) for key in ids[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]]
    return school.visit.render(template, courses=courses, pager=(page, len(ids), PAGE_SIZE), **context)


@router.get("/")
def home(school: CurrentSchool, page: Page = 1) -> Response:
    return listing(school, "home.html", school.find(), page)


@router.get("/courses")
def catalog(school: CurrentSchool, q: str = "", page: Page = 1) -> Response:
    return listing(school, "catalog.html", school.find(q), page, q=q)


@router.get("/trail")
def my_learning(school: CurrentSchool, page: Page = 1) -> Response:
    return listing(school, "trail.html", school.enrolments(), page)


@router.get("/course/{course_id}")
def course(school: CurrentSchool, course_id: int) -> Response:
    return school.visit.render("course.html", course=school.course(course_id))


@router.post("/course/{course_id}/enroll")
def enroll(school: CurrentSchool, course_id: int) -> Response:
    return school.visit.redirect(
        f"/course/{course_id}", f"You are enrolled in {school.enroll(course_id).name}."
    )


@router.post("/course/{course_id}/leave")
def leave(school: CurrentSchool, course_id: int) -> Response:
    return school.visit.redirect("/trail", f"You have left {school.leave(course_id).name}.")


@router.get("/course/{course_id}/lesson/{lesson_id}")
def lesson(school: CurrentSchool, course_id: int, lesson_id: int) -> Response:
    course = school.course(course_id)
    return school.visit.render("lesson.html", course=course, lesson=school.read(course, lesson_id))


@router.post("/course/{course_id}/lesson/{lesson_id}")
def mark(school: CurrentSchool, course_id: int, lesson_id: int, done: Annotated[bool, Form()]) -> Response:
    following = school.mark(course_id, lesson_id, done=done).next_lesson
    if following is None:
        return school.visit.redirect(f"/course/{course_id}", "You have finished the course. Well done!")
    return school.visit.redirect(f"/course/{course_id}/lesson/{following['id'] if done else lesson_id}")


@router.get("/help")
def help_topics(school: CurrentSchool) -> Response:
    return school.visit.render("help.html")


@router.get("/signup")
def sign_up_form(school: CurrentSchool, next: str = "/") -> Response:
    return school.visit.redirect(next) if school.visit.user else school.visit.render("signup.html", next=next)


@router.post("/signup")
def sign_up(school: CurrentSchool, account: Annotated[Account, Form()], next: str = "/") -> Response:
    return school.visit.redirect(
        next, f"Welcome, {school.sign_up(account).name}. You are signed in as a student."
    )
