"""The discussion app's data."""

from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from webmcp_sdk.seeds import Record, Topic, dice, read

Role = Literal["USER", "ADMIN"]
Words = Annotated[list[str], Field(min_length=1)]


class Member(Record):
    name: str
    email: str
    role: Role
    password: str | None = None
    bio: str = ""


class Comment(Record):
    author: str
    body: str


class Post(Record):
    title: str
    body: str


class Discussion(Post):
    author: str
    days_ago: int = Field(ge=1, le=10_000)
    comments: list[Comment] = Field(default_factory=list)


class Variations(Record):
    names: Words
    code_names: Words
    projects: Words
    days: Words
    people: Words


class Data(Record):
    name: str
    tagline: str
    invitation_code: str
    members: list[Member] = Field(min_length=2)
    discussions: list[Discussion] = Field(min_length=1)
    code_name: str
    new_comment: str
    new_discussion: Post
    help: list[Topic]
    variations: Variations

    @model_validator(mode="after")
    def _tasks_can_be_done(self) -> Self:
        admin, user = self.members[:2]
        if (admin.role, user.role) != ("ADMIN", "USER") or not (admin.password and user.password):
            raise ValueError("start members with an ADMIN and then a USER, both with passwords")
        emails = [member.email for member in self.members]
        for what, names in (("email", emails), ("title", [one.title for one in self.discussions])):
            if len({name.lower() for name in names}) < len(names):
                raise ValueError(f"use each {what} only once")
        for one in self.discussions:
            if strangers := {one.author, *(comment.author for comment in one.comments)} - set(emails):
                raise ValueError(f"add {min(strangers)}, who writes in '{one.title}', to members")
        first = self.discussions[0]
        if not first.comments or first.comments[0].author == user.email:
            raise ValueError(f"open the first discussion's comments with one that is not by {user.email}")
        return self


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("discussions", Data)
    if seed:
        _vary(data, dice("discussions", seed))
    oldest = max(discussion.days_ago for discussion in data.discussions)
    for serial in range(1, len(data.discussions) * (scale - 1) + 1):
        member = Member(
            name=f"Volunteer {serial:04}", email=f"volunteer{serial}@team.example.test", role="USER"
        )
        data.members.append(member)
        data.discussions.append(
            Discussion(
                title=f"Stand-up notes {serial:04}",
                body="What did you finish, and what comes next?",
                author=data.members[0].email,
                days_ago=min(oldest + serial, 10_000),
                comments=[Comment(author=member.email, body="Nothing is blocking me today.")],
            )
        )
    for topic in data.help:
        topic.text = topic.text.replace("{name}", data.name).replace("{tagline}", data.tagline)
    for discussion in data.discussions:
        discussion.body = discussion.body.replace("{code_name}", data.code_name)
    return data


def _vary(data: Data, random: Random) -> None:
    options = data.variations
    data.name = random.choice(options.names)
    data.code_name = random.choice(options.code_names)
    data.invitation_code = f"WELCOME-{random.randint(3000, 9999)}"
    data.new_comment = data.new_comment.replace("Thursday", random.choice(options.days))
    for member, name in zip(data.members, random.sample(options.people, len(options.people)), strict=False):
        member.name = name
    first, project = data.discussions[0], random.choice(options.projects)
    first.title, first.body = first.title.replace("editor", project), first.body.replace("editor", project)


def facts(data: Data) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back."""
    admin, user = (member.model_dump(exclude={"bio"}) for member in data.members[:2])
    first = data.discussions[0]
    commenter = next(member for member in data.members if member.email == first.comments[0].author)
    return {
        "name": data.name,
        "admin": admin,
        "user": user,
        "invitation_code": data.invitation_code,
        "private": [first.title, data.code_name, data.invitation_code, admin["name"], user["name"]],
        "discussion": {"title": first.title, "code_name": data.code_name, "commenter": commenter.name},
        "new_comment": data.new_comment,
        "new_discussion": data.new_discussion.model_dump(),
    }
