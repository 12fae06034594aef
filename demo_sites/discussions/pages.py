"""The discussion app's pages. Everything under /app needs a sign-in."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from webmcp_sdk.demo_sites.discussions.forum import CurrentForum, Forum, Newcomer, register
from webmcp_sdk.demo_sites.kit import CurrentEditForm, CurrentVisit, Row
from webmcp_sdk.seeds.discussions import Role

PAGE_SIZE = 12
Page = Annotated[int, Query(ge=1)]
Typed = Annotated[str, Form()]

public = APIRouter()
private = APIRouter(prefix="/app")


@public.get("/")
def landing(visit: CurrentVisit) -> Response:
    return visit.render("landing.html")


@public.get("/auth/register")
def registration(visit: CurrentVisit) -> Response:
    return visit.redirect("/app") if visit.user else visit.render("register.html")


@public.post("/auth/register")
def join(visit: CurrentVisit, newcomer: Annotated[Newcomer, Form()]) -> Response:
    return visit.redirect("/app", f"Welcome, {register(visit, newcomer).name}.")


@private.get("")
def dashboard(forum: CurrentForum) -> Response:
    return forum.visit.render("dashboard.html", rows=forum.discussions()[:3])


@private.get("/discussions")
def discussions(forum: CurrentForum, q: str = "", page: Page = 1) -> Response:
    return _listing(forum, "discussions.html", forum.discussions(q), page)


@private.get("/discussions/new")
def new_discussion(forum: CurrentForum) -> Response:
    forum.visit.require_user("ADMIN")
    return forum.visit.render("compose.html", discussion={})


@private.post("/discussions/new")
def start(forum: CurrentForum, title: Typed, body: Typed) -> Response:
    return _show(forum, forum.start(title, body)["id"], "Discussion started.")


@private.get("/discussions/{discussion_id}")
def discussion(forum: CurrentForum, discussion_id: int) -> Response:
    found, comments = forum.discussion(discussion_id), forum.comments(discussion_id)
    return forum.visit.render("discussion.html", forum=forum, discussion=found, comments=comments)


@private.get("/discussions/{discussion_id}/edit")
def editor(forum: CurrentForum, discussion_id: int) -> Response:
    forum.visit.require_user("ADMIN")
    return forum.visit.render("compose.html", discussion=forum.discussion(discussion_id))


@private.post("/discussions/{discussion_id}/edit")
def edit(
    forum: CurrentForum, discussion_id: int, title: Typed, body: Typed, form: CurrentEditForm
) -> Response:
    with forum.db.transaction():
        form.refuse_if_stale(forum.discussion(discussion_id))
        forum.edit(discussion_id, title, body)
    return _show(forum, discussion_id, "Discussion saved.")


@private.post("/discussions/{discussion_id}/delete")
def delete(forum: CurrentForum, discussion_id: int) -> Response:
    return forum.visit.redirect("/app/discussions", f"Deleted “{forum.delete(discussion_id)['title']}”.")


@private.post("/discussions/{discussion_id}/comments")
def comment(forum: CurrentForum, discussion_id: int, comment: Typed) -> Response:
    forum.comment(discussion_id, comment)
    return _show(forum, discussion_id, "Comment posted.")


@private.post("/comments/{comment_id}/delete")
def delete_comment(forum: CurrentForum, comment_id: int) -> Response:
    return _show(forum, forum.delete_comment(comment_id)["discussion_id"], "Comment deleted.")


@private.get("/users")
def members(forum: CurrentForum, q: str = "", page: Page = 1) -> Response:
    return _listing(forum, "members.html", forum.members(q), page)


@private.post("/users/role")
def set_role(forum: CurrentForum, email: Typed, role: Annotated[Role, Form()]) -> Response:
    return forum.visit.redirect(
        "/app/users", f"{forum.set_role(email, role)['name']} now has the role {role}."
    )


@private.post("/users/remove")
def remove_member(forum: CurrentForum, email: Typed) -> Response:
    name = forum.remove_member(email)["name"]
    return forum.visit.redirect("/app/users", f"Removed {name}. The invitation code has changed.")


@private.post("/users/invitation")
def replace_invitation_code(forum: CurrentForum) -> Response:
    forum.replace_invitation_code()
    return forum.visit.redirect("/app/users", "The invitation code has changed. The old one lets nobody in.")


@private.get("/profile")
def profile(forum: CurrentForum) -> Response:
    return forum.visit.render("profile.html", profile=forum.profile())


@private.post("/profile")
def update_profile(forum: CurrentForum, form: CurrentEditForm, name: Typed, bio: Typed = "") -> Response:
    with forum.db.transaction():
        form.refuse_if_stale(forum.profile())
        forum.update_profile(name, bio)
    return forum.visit.redirect("/app/profile", "Profile saved.")


def _listing(forum: Forum, template: str, rows: list[Row], page: int) -> Response:
    shown = rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    return forum.visit.render(template, forum=forum, rows=shown, total=len(rows), page=page, size=PAGE_SIZE)


def _show(forum: Forum, discussion_id: int, message: str) -> Response:
    return forum.visit.redirect(f"/app/discussions/{discussion_id}", message)
