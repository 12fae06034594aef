"""The discussion app's tools. `when` offers each to the right role; the site's own rules enforce it."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI
from pydantic import SecretStr

from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk.demo_sites.discussions.forum import CurrentForum, Newcomer, register
from webmcp_sdk.demo_sites.kit import CurrentVisit, signed_in, signed_out
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.results import Json, Page, help_on, listing, only, record
from webmcp_sdk.seeds.discussions import Role

Given = Annotated[str, Body()]
Changed = Annotated[str | None, Body()]

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    csrf = Csrf(cookie="discussions_csrf", header="X-CSRF-Token")
    return WebMCP(app, csrf=csrf, login_path="/auth/login", **options)


def is_admin(forum: CurrentForum) -> bool:
    return forum.user.role == "ADMIN"


@router.get("/help")
@webmcp_tool
def ask_site(visit: CurrentVisit, question: str) -> Json:
    """Look up what this app is, who can use it, how to join and what each role may do."""
    return help_on(question, visit.site.data.help)


@router.post("/session")
@webmcp_tool(when=signed_out, rate_limit="10/minute", navigate="/app")
def sign_in(visit: CurrentVisit, email: Given, password: Annotated[SecretStr, Body()]) -> Json:
    """Sign in to an existing account. The tools that its role allows then appear."""
    user = visit.sign_in(email, password.get_secret_value())
    return {"signed_in_as": user.name, "role": user.role}


@router.post("/members")
@webmcp_tool(when=signed_out, pages=["/auth/*"], rate_limit="10/minute", navigate="/app")
def create_account(visit: CurrentVisit, newcomer: Newcomer) -> Json:
    """Join the team with an invitation code from one of its admins, and sign in."""
    user = register(visit, newcomer)
    return {"signed_in_as": user.name, "role": user.role}


@router.delete("/session")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/")
def sign_out(visit: CurrentVisit) -> Json:
    """Sign out of the app."""
    visit.sign_out()
    return {"signed_out": True}


@router.get("/discussions")
@webmcp_tool(untrusted_content=True)
def search_discussions(forum: CurrentForum, query: str = "", page: Page = 1) -> Json:
    """Find discussions by words in a title, text or comment, or list the latest. Needs a sign-in."""
    threads = [only(one, "title", "author", "posted", "comment_count") for one in forum.discussions(query)]
    found = listing("discussions", threads, page)
    return found if threads else found | {"latest_titles": [one["title"] for one in forum.discussions()[:5]]}


@router.get("/discussion")
@webmcp_tool(when=signed_in, untrusted_content=True)
def read_discussion(forum: CurrentForum, title: str, page: Page = 1) -> Json:
    """Read a discussion and its comments, oldest first."""
    found = forum.discussion(forum.discussion_id(title))
    comments = [only(one, "id", "author", "posted", "body") for one in forum.comments(found["id"])]
    opening = only(found, "title", "author", "posted", "body", "comment_count")
    return record("discussion", opening, page, comments=comments)


@router.post("/comments")
@webmcp_tool(when=signed_in, goal=True, rate_limit="20/minute", navigate="/app/discussions/{discussion_id}")
def add_comment(forum: CurrentForum, title: Given, comment: Given) -> Json:
    """Post a comment, as the signed-in member, in the discussion with this title."""
    found = forum.discussion(forum.discussion_id(title))
    posted = forum.comment(found["id"], comment)
    stored = {"comment_id": posted["id"]} | only(posted, "author", "posted", "body")
    return {"discussion_id": found["id"], "title": found["title"], **stored}


# Listed on a discussion's page only. As a preview, it works on all pages.
@router.get("/comments/{id}")
@webmcp_tool(when=signed_in, pages="/app/discussions/*", untrusted_content=True)
def read_comment(forum: CurrentForum, id: int) -> Json:
    """Read one comment, by the id that read_discussion shows."""
    comment = forum.find_comment(id)
    title = forum.discussion(comment["discussion_id"])["title"]
    return {"discussion": title} | only(comment, "author", "posted", "body")


@router.delete("/comments/{id}")
@webmcp_tool(
    when=signed_in,
    consequential=True,
    preview="read_comment",
    confirm="Delete this comment by {author} in “{discussion}”? “{body}”",
    navigate="/app/discussions/{discussion_id}",
)
def delete_comment(forum: CurrentForum, id: int) -> Json:
    """Delete a comment, by the id that read_discussion shows."""
    return {"deleted": id, "discussion_id": forum.delete_comment(id)["discussion_id"]}


@router.patch("/profile")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/app/profile")
def update_profile(forum: CurrentForum, name: Changed = None, bio: Changed = None) -> Json:
    """Change the signed-in member's name or bio. Returns the whole profile."""
    return forum.update_profile(name, bio)


@router.post("/discussions")
@webmcp_tool(when=is_admin, goal=True, navigate="/app/discussions/{id}")
def create_discussion(forum: CurrentForum, title: Given, body: Given) -> Json:
    """Start a discussion that the whole team can read."""
    return only(forum.start(title, body), "id", "title", "body")


@router.patch("/discussion")
@webmcp_tool(when=is_admin, idempotent=True, navigate="/app/discussions/{id}")
def update_discussion(
    forum: CurrentForum, title: Given, new_title: Changed = None, body: Changed = None
) -> Json:
    """Rename the discussion with this title, or replace its text."""
    return only(forum.edit(forum.discussion_id(title), new_title, body), "id", "title", "body")


@router.delete("/discussion")
@webmcp_tool(
    when=is_admin,
    consequential=True,
    confirm="Delete “{title}” and its comments?",
    navigate="/app/discussions",
)
def delete_discussion(forum: CurrentForum, title: str) -> Json:
    """Delete a discussion and all its comments, given its whole title."""
    return {"deleted": forum.delete(forum.discussion_id(title, exact=True))["title"]}


@router.get("/members")
@webmcp_tool(when=is_admin, untrusted_content=True)
def list_members(forum: CurrentForum, query: str = "", page: Page = 1) -> Json:
    """List the team's members, or find some by name, email or role. Also gives the invitation code."""
    code = forum.invitation_code()
    found = listing("members", forum.members(query), page, invitation_code=code)
    return found if found["total"] else found | {"total_without_query": len(forum.members())}


@router.patch("/members")
@webmcp_tool(
    when=is_admin, consequential=True, confirm="Give {email} the role {role}?", navigate="/app/users"
)
def set_member_role(forum: CurrentForum, email: Given, role: Annotated[Role, Body()]) -> Json:
    """Change another member's role."""
    return forum.set_role(email, role)


@router.delete("/members")
@webmcp_tool(
    when=is_admin, consequential=True, confirm="Remove {email} from the team?", navigate="/app/users"
)
def remove_member(forum: CurrentForum, email: str) -> Json:
    """Delete another member's account. What they wrote stays, and the invitation code is replaced."""
    return {"removed": forum.remove_member(email)["name"]}
