"""A contact list on plain Starlette and htmx. It knows nothing of agents."""

from database import query
from starlette.applications import Starlette
from starlette.endpoints import HTTPEndpoint
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.templating import Jinja2Templates

render = Jinja2Templates("templates").TemplateResponse


def find(request):
    for contact in query("SELECT * FROM contacts WHERE id = ?", request.path_params["id"]):
        return contact
    raise HTTPException(404, "There is no such contact.")


def home(request):
    return render(request, "page.html", {"contacts": query("SELECT * FROM contacts")})


def contacts(request):
    return render(request, "contacts.html", {"contacts": query("SELECT * FROM contacts")})


def edit(request):
    return render(request, "form.html", {"contact": find(request)})


class Contact(HTTPEndpoint):
    def get(self, request):
        return render(request, "contact.html", {"contact": find(request)})

    async def put(self, request):
        form = await request.form()
        contact = find(request) | {name: form.get(name, "") for name in ("name", "email", "team")}
        if "@" not in contact["email"]:  # with status 200, since htmx does not show a 4xx
            return render(request, "form.html", {"contact": contact, "error": "An email address needs an @."})
        query("REPLACE INTO contacts VALUES (?, ?, ?, ?)", *contact.values())
        return render(request, "contact.html", {"contact": contact})

    def delete(self, request):
        query("DELETE FROM contacts WHERE id = ?", find(request)["id"])
        return HTMLResponse("")


app = Starlette(
    routes=[
        Route("/", home),
        Route("/contacts", contacts),
        Route("/contacts/{id:int}", Contact),
        Route("/contacts/{id:int}/edit", edit),
        Mount("/htmx", StaticFiles(directory="../../node_modules/htmx.org/dist")),
    ]
)
