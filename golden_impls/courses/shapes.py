"""What the school's tools say about a course. An `id` is there for `navigate`; no tool asks for one."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

from webmcp_sdk.demo_sites.courses.school import Course, School
from webmcp_sdk.demo_sites.kit import Row
from webmcp_sdk.golden_impls.results import PAGE_SIZE, Json, listing, only, record, stored


def courses(school: School, ids: list[int], page: int, shape: Callable[[Course], Json]) -> Json:
    return listing("courses", [shape(school.course(key)) for key in ids[: page * PAGE_SIZE]], page, len(ids))


def summary(course: Course) -> Json:
    closed = {"status": course.status} if course.status != "published" else {}
    return {"name": course.name, "tags": course.tags, "lessons": len(course.published), **closed}


def outline(course: Course, page: int, **details: object) -> Json:
    """Paged by lesson, since one chapter may fill several pages."""
    lessons = [
        {"chapter": one["chapter"], "lesson": one["title"] + ("" if one["published"] else " (draft)")}
        for one in course.lessons
    ]
    heading = {"id": course.id, "name": course.name, "status": course.status}
    shown = record("outline", heading | details, page, chapters=lessons)
    shown["chapters"] = [
        {"title": title, "lessons": [one["lesson"] for one in its_lessons]}
        for title, its_lessons in groupby(shown["chapters"], itemgetter("chapter"))
    ]
    return shown


def saved(course: Course, **details: object) -> Json:
    return stored(outline(course, 1, **details), "get_course")


def saved_course(course: Course) -> Json:
    return saved(course, description=course.description, about=course.about, tags=course.tags)


def saved_lesson(course: Course, lesson: Row) -> Json:
    text = {"text_begins": lesson["text"][:80], "characters": len(lesson["text"])}
    details = only(lesson, "chapter", "title") | {"published": bool(lesson["published"])} | text
    return saved(course, lesson=details)


def progress(course: Course) -> Json:
    return {
        "id": course.id,
        "name": course.name,
        "completed": f"{course.completed} of {len(course.published)} lessons",
        "next_lesson": course.next_lesson["title"] if course.next_lesson else None,
    }


def figures(course: Course) -> Json:
    return {
        "name": course.name,
        "status": course.status,
        "published_lessons": len(course.published),
        "draft_lessons": len(course.lessons) - len(course.published),
        "students": course.students,
    }
