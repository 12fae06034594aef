"""The school's data."""

from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from webmcp_sdk.seeds import Record, Topic, dice, read

Status = Literal["draft", "published", "archived"]
Choices = Annotated[list[str], Field(min_length=3)]


class Lesson(Record):
    title: str
    text: str
    published: bool = True


class Chapter(Record):
    title: str
    lessons: list[Lesson] = Field(min_length=1)

    @property
    def published(self) -> list[str]:
        return [lesson.title for lesson in self.lessons if lesson.published]


class Course(Record):
    name: str
    description: str
    about: str = ""
    tags: list[str] = Field(min_length=1)
    status: Status = "published"
    chapters: list[Chapter] = Field(min_length=1)


class Admin(Record):
    name: str
    email: str
    password: str


class Newcomer(Record):
    name: str
    email: str
    passphrase: str = Field(min_length=8)


class ToWrite(Record):
    course: str
    description: str
    chapter: str
    lesson: str
    text: str


class Variations(Record):
    schools: Choices
    subjects: Choices
    levels: Choices
    manners: Choices
    audiences: Choices
    chapters: Choices
    lessons: dict[str, str] = Field(min_length=12)
    first_names: Choices
    last_names: Choices


class Data(Record):
    school: str
    admin: Admin
    newcomer: Newcomer
    courses: list[Course] = Field(min_length=1)
    maybe_offered: Course
    to_write: ToWrite
    topics: list[Topic]
    variations: Variations
    archive: Choices

    @model_validator(mode="after")
    def _tasks_can_be_done(self) -> Self:
        first = self.courses[0]
        if first.status != "published" or any(len(chapter.published) < 2 for chapter in first.chapters):
            raise ValueError("publish the first course, and at least two lessons in each of its chapters")
        names = [course.name.casefold() for course in [*self.courses, self.maybe_offered]]
        if len(set(names)) < len(names):
            raise ValueError("give each course a name of its own")
        return self


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("courses", Data)
    if seed:
        _vary(data, dice("courses", seed))
    weeks = [Lesson(title=f"Week {week}", text="Notes from the evening class.") for week in range(1, 5)]
    for number in range(1, len(data.courses) * (scale - 1) + 1):
        subject = data.archive[number % len(data.archive)]
        data.courses.append(
            Course(
                name=f"{subject} Term {number}",
                description="An evening class from a past term.",
                tags=[subject.lower()],
                status="archived",
                chapters=[Chapter(title="Class Notes", lessons=weeks)],
            )
        )
    return data


def _vary(data: Data, random: Random) -> None:
    options, course = data.variations, data.courses[0]
    data.school = random.choice(options.schools)
    names = zip(random.sample(options.first_names, 2), random.sample(options.last_names, 2), strict=True)
    people: list[Admin | Newcomer] = [data.admin, data.newcomer]
    for person, (first, last) in zip(people, names, strict=True):
        person.name, person.email = f"{first} {last}", f"{first}.{last}@example.com".lower()
    data.admin.password = f"Demo!{random.getrandbits(40):010x}"

    subject = random.choice(options.subjects)
    course.name, course.tags[0] = f"{subject} {random.choice(options.levels)}", subject.lower()
    course.description = f"A {random.choice(options.manners)} course for {random.choice(options.audiences)}."
    lessons = [Lesson(title=title, text=text) for title, text in options.lessons.items()]
    random.shuffle(lessons)
    course.chapters = []
    for title in random.sample(options.chapters, random.randint(2, 3)):
        chapter = Chapter(title=title, lessons=[lessons.pop() for _ in range(random.randint(2, 3))])
        if random.random() < 0.4:
            draft = lessons.pop().model_copy(update={"published": False})
            chapter.lessons.insert(random.randrange(3), draft)
        course.chapters.append(chapter)
    if random.random() < 0.5:
        data.courses.append(data.maybe_offered)


def facts(data: Data) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back."""
    course = data.courses[0]
    offered = [one for one in data.courses if one.status == "published"]
    return {
        "course_names": [one.name for one in offered],
        "course": course.model_dump(include={"name", "description", "about"}),
        "keyword": course.tags[0],
        "chapters": [chapter.title for chapter in course.chapters],
        "published_lessons": [title for chapter in course.chapters for title in chapter.published],
        "all_lessons": [lesson.title for chapter in course.chapters for lesson in chapter.lessons],
        "maybe_offered": {
            "subject": data.maybe_offered.tags[0],
            "answer": "AVAILABLE" if data.maybe_offered in offered else "MISSING",
        },
        "admin": data.admin.model_dump() | {"role": "admin"},
        "newcomer": data.newcomer.model_dump(),
        "to_write": data.to_write.model_dump(),
    }
