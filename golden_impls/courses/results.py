"""What the school's tools say about a course. An `id` is there for `navigate`; no tool asks for one."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query

from webmcp_sdk.demo_sites.courses.school import Course, School

Json = dict[str, Any]
Page = Annotated[int, Query(ge=1)]
PAGE_SIZE = 8


def listing(school: School, ids: list[int], page: int, shape: Callable[[Course], Json]) -> Json:
    shown = ids[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    more = {"next_page": page + 1} if len(ids) > page * PAGE_SIZE else {}
    return {"total": len(ids), "courses": [shape(school.course(key)) for key in shown], **more}


def summary(course: Course) -> Json:
    closed = {"status": course.status} if course.status != "published" else {}
    return {"name": course.name, "tags": course.tags, "lessons": len(course.published), **closed}


def outline(course: Course) -> Json:
    chapters = [
        {
            "title": title,
            "lessons": [one["title"] + ("" if one["published"] else " (draft)") for one in lessons],
        }
        for title, lessons in course.chapters.items()
    ]
    return {"id": course.id, "name": course.name, "status": course.status, "chapters": chapters}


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
