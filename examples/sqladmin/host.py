"""A small library's back office, as sqladmin's own manual would have it. It knows nothing of agents."""

from datetime import date
from secrets import compare_digest

import database
from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from sqladmin import Admin, ModelView
from sqladmin.authentication import AuthenticationBackend
from sqlalchemy import ForeignKey, String, Text, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class Base(DeclarativeBase):
    pass


class Shelf(Base):
    __tablename__ = "shelves"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]

    def __str__(self):
        return self.name


class Book(Base):
    __tablename__ = "books"
    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str] = mapped_column(String(40), unique=True)
    copies: Mapped[int]
    notes: Mapped[str | None] = mapped_column(Text)
    lendable: Mapped[bool]
    bought: Mapped[date | None]
    shelf_id: Mapped[int | None] = mapped_column(ForeignKey("shelves.id"))
    shelf: Mapped[Shelf | None] = relationship()


class BookAdmin(ModelView, model=Book):
    column_list = (Book.id, Book.title, Book.copies, Book.shelf)
    column_searchable_list = (Book.title,)


class OneLibrarian(AuthenticationBackend):
    async def login(self, request):
        form = await request.form()
        if compare_digest(f"{form['username']}:{form['password']}".encode(), b"ada:plum-kettle-42"):
            request.session["user"] = "ada"
            return True
        return False

    async def logout(self, request):
        request.session.clear()
        return True

    async def authenticate(self, request):
        return "user" in request.session


app = FastAPI()
app.get("/")(lambda: RedirectResponse("/admin/"))
admin = Admin(
    app,
    create_engine(f"sqlite:///{database.FILE}"),
    authentication_backend=OneLibrarian("an example's key is no secret"),
)
admin.add_view(BookAdmin)
