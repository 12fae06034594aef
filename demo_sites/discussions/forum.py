"""The discussion app's rules: members only, and some things for admins only."""

import secrets
from operator import itemgetter
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, SecretStr

from webmcp_sdk.demo_sites.kit import CurrentVisit, Email, Refused, Row, User, Visit, add_user, pick, search
from webmcp_sdk.seeds.discussions import Role

MAX_LENGTH = {"name": 60, "bio": 100, "title": 100, "body": 600, "comment": 500}
MIN_PASSWORD_LENGTH = 8


class Newcomer(BaseModel):
    name: str
    email: Email
    password: SecretStr
    invitation_code: SecretStr


def register(visit: Visit, newcomer: Newcomer) -> User:
    """Make an account with the role USER, and sign it in."""
    code, password = newcomer.invitation_code.get_secret_value(), newcomer.password.get_secret_value()
    expected = visit.db.value("SELECT code FROM invitation")
    if not secrets.compare_digest(code.strip().upper().encode(errors="replace"), expected.upper().encode()):
        raise Refused("That invitation code is not right. Ask one of the team's admins for it.", 403)
    if len(password) < MIN_PASSWORD_LENGTH:
        raise Refused(f"Choose a password of at least {MIN_PASSWORD_LENGTH} characters.")
    add_user(visit.db, newcomer.email, password, name=_checked("name", newcomer.name), role="USER")
    return visit.sign_in(newcomer.email, password)


def _checked(what: str, text: str, shortest: int = 1) -> str:
    text = text.replace("\r\n", "\n").strip()
    if shortest and not text:
        raise Refused(f"The {what} must be filled in.")
    if not shortest <= len(text) <= MAX_LENGTH[what]:
        raise Refused(
            f"The {what} must have {shortest} to {MAX_LENGTH[what]} characters, and has {len(text)}."
        )
    return text


class Forum:
    def __init__(self, visit: CurrentVisit) -> None:
        self.user = visit.require_user()
        self.visit = visit
        self.db = visit.db

    def discussions(self, query: str = "") -> list[Row]:
        """Those with every word of the query in their title, text or comments, the latest first."""
        threads = self.db.all(
            "SELECT *, (SELECT group_concat(body, ' ') FROM comments WHERE discussion_id = threads.id)"
            " AS said FROM threads ORDER BY posted DESC, id DESC"
        )
        if not query:
            return threads
        return search(query, threads, lambda one: f"{one['title']} {one['body']} {one['said'] or ''}")

    def discussion(self, discussion_id: int) -> Row:
        if found := self.db.one("SELECT * FROM threads WHERE id = ?", discussion_id):
            return found
        raise Refused("There is no such discussion. It may have been deleted.", 404)

    def discussion_id(self, title: str, *, exact: bool = False) -> int:
        if found := self.db.value("SELECT id FROM discussions WHERE title = ?", title.strip()):
            return int(found)
        titles = self.db.all("SELECT id, title FROM discussions ORDER BY posted DESC")
        nearest = pick(title, titles, "discussion", itemgetter("title"))
        if exact:
            raise Refused(f"Give the whole title. Did you mean '{nearest['title']}'?")
        return int(nearest["id"])

    def start(self, title: str, body: str) -> Row:
        self.visit.require_user("ADMIN")
        with self.db.transaction():
            return self.discussion(
                self._post("discussions", title=self._free(title), body=_checked("body", body))
            )

    def edit(self, discussion_id: int, title: str | None, body: str | None) -> Row:
        self.visit.require_user("ADMIN")
        with self.db.transaction():
            old = self.discussion(discussion_id)
            self.db.run(
                "UPDATE discussions SET title = ?, body = ? WHERE id = ?",
                old["title"] if title is None else self._free(title, discussion_id),
                old["body"] if body is None else _checked("body", body),
                discussion_id,
            )
            return self.discussion(discussion_id)

    def delete(self, discussion_id: int) -> Row:
        self.visit.require_user("ADMIN")
        with self.db.transaction():
            discussion = self.discussion(discussion_id)
            self.db.run("DELETE FROM discussions WHERE id = ?", discussion_id)
            return discussion

    def comments(self, discussion_id: int) -> list[Row]:
        return self.db.all("SELECT * FROM replies WHERE discussion_id = ? ORDER BY id", discussion_id)

    def comment(self, discussion_id: int, text: str) -> Row:
        with self.db.transaction():
            self.discussion(discussion_id)
            key = self._post("comments", discussion_id=discussion_id, body=_checked("comment", text))
            return self.db.all("SELECT * FROM replies WHERE id = ?", key)[0]

    def find_comment(self, comment_id: int) -> Row:
        if found := self.db.one("SELECT * FROM replies WHERE id = ?", comment_id):
            return found
        raise Refused(f"There is no comment {comment_id}. Each discussion lists its own.", 404)

    def may_delete(self, comment: Row) -> bool:
        return self.user.role == "ADMIN" or comment["author_id"] == self.user.id

    def delete_comment(self, comment_id: int) -> Row:
        with self.db.transaction():
            comment = self.find_comment(comment_id)
            if not self.may_delete(comment):
                raise Refused("Only its author or an ADMIN can delete a comment. Ask one of them.", 403)
            self.db.run("DELETE FROM comments WHERE id = ?", comment_id)
            return comment

    def profile(self) -> Row:
        return self.db.all("SELECT name, email, role, bio FROM members WHERE id = ?", self.user.id)[0]

    def update_profile(self, name: str | None, bio: str | None) -> Row:
        with self.db.transaction():
            if name is not None:
                self.db.run("UPDATE users SET name = ? WHERE id = ?", _checked("name", name), self.user.id)
            if bio is not None:
                self.db.run("REPLACE INTO profiles VALUES (?, ?)", self.user.id, _checked("bio", bio, 0))
            return self.profile()

    def members(self, query: str = "") -> list[Row]:
        self.visit.require_user("ADMIN")
        members = self.db.all("SELECT name, email, role, bio FROM members ORDER BY id")
        return search(query, members, lambda one: " ".join(one.values())) if query else members

    def set_role(self, email: str, role: Role) -> Row:
        with self.db.transaction():
            member = self._other_member(email)
            self.db.run("UPDATE users SET role = ? WHERE login = ?", role, member["email"])
            return member | {"role": role}

    def remove_member(self, email: str) -> Row:
        """The member may know the invitation code, so it is replaced too."""
        with self.db.transaction():
            member = self._other_member(email)
            self.db.run("DELETE FROM users WHERE login = ?", member["email"])
            self.replace_invitation_code()
            return member

    def invitation_code(self) -> str:
        self.visit.require_user("ADMIN")
        return str(self.db.value("SELECT code FROM invitation"))

    def replace_invitation_code(self) -> None:
        self.visit.require_user("ADMIN")
        self.db.run("UPDATE invitation SET code = ?", f"WELCOME-{secrets.token_hex(5).upper()}")

    def _other_member(self, email: str) -> Row:
        """Admins cannot demote or remove themselves, so the team always keeps one."""
        admin = self.visit.require_user("ADMIN")
        if not (
            member := self.db.one("SELECT name, email, role FROM members WHERE email = ?", email.strip())
        ):
            raise Refused(f"No member has the email '{email[:80]}'. Find it in the list of members.", 404)
        if member["email"] == admin.login:
            raise Refused("You cannot change your own role or remove yourself. Ask another ADMIN.", 409)
        return member

    def _free(self, title: str, discussion_id: int | None = None) -> str:
        title = _checked("title", " ".join(title.split()))
        if self.db.one("SELECT id FROM discussions WHERE title = ? AND id IS NOT ?", title, discussion_id):
            raise Refused(
                f"There is already a discussion '{title}'. Comment there, or use another title.", 409
            )
        return title

    def _post(self, table: str, **row: object) -> int:
        return self.db.insert(table, author_id=self.user.id, posted=f"{self.visit.now:%Y-%m-%d %H:%M}", **row)


CurrentForum = Annotated[Forum, Depends()]
