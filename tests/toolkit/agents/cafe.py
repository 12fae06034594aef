"""An owner's site whose tools are written by hand, with controls at known coordinates."""

from typing import Annotated

from fastapi import FastAPI, Form, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse, Response

TASKS = """
version: 1
reset: {url: /reset}
state: {url: /state}
tasks:
  - id: order
    budget: 4
    inputs: {password: "{{ env.CAFE_PASSWORD }}"}
    prompt: Order a large mocha. My password is {{ password }}. What is my ticket number?
    script: [{answer: unused}]
    expect:
      answer: {number: 41}
      changes:
        orders: {added: [{drink: mocha, size: Large}]}
"""

PAGE = """<!doctype html><title>Cafe</title>
<style>form > * { position: fixed; left: 0; width: 200px; height: 40px }</style>
<nav aria-label="More"><a href="/hours" target="_blank" style="float: right">Opening hours</a></nav>
<main><form method="post" action="/orders">
  <input name="drink" aria-label="Drink" style="top: 100px">
  <select name="size" aria-label="Size" style="top: 200px"><option>Small<option>Large</select>
  <button style="top: 400px">Order</button>
</form><p>NOTICE</p></main>
<script>
  const text = { type: "string" };
  const inputSchema = { type: "object", properties: { drink: text, size: text }, required: ["drink"] };
  const order = (fields) => fetch("/orders", { method: "POST", body: new URLSearchParams(fields) });
  const offer = (name, execute) =>
    document.modelContext?.registerTool({ name, description: `Does ${name}.`, inputSchema, execute });
  offer("cafe.order", async (fields) => ({ ticket: (await order(fields)).url.split("=")[1] }));
  offer("order_and_leave", async (fields) => {
    location.href = (await order(fields)).url;
    await new Promise(() => {});
  });
  if (location.search) offer("show_ticket", () => ({ ticket: location.search.slice(8), cut: "\\ud83d" }));
  if (document.modelContext) document.querySelector("p").append(" WebMCP is on.");
  new EventSource(`/reloads?document=${Math.random()}`).onmessage = () => location.reload();
</script>"""


class Cafe:
    def __init__(self):
        self.orders, self.resets_fail = [], False
        self.documents, self.reload_wanted = set(), False
        self.app = app = FastAPI()

        @app.get("/", response_class=HTMLResponse)
        def home(ticket: int = 0):
            return PAGE.replace("NOTICE", f"Ticket {ticket}" if ticket else "Welcome")

        @app.get("/reloads")
        def reloads(document: str):
            """Lets a test replace the document while the model is thinking."""
            self.documents.add(document)
            wanted, self.reload_wanted = self.reload_wanted, False
            return Response("retry: 100\n" + "data: now\n" * wanted + "\n", media_type="text/event-stream")

        @app.get("/hours", response_class=HTMLResponse)
        def hours():
            return "<ul>" + "".join(f"<li>Day {day}: open from nine until five" for day in range(400))

        @app.post("/orders")
        def order(drink: Annotated[str, Form()], size: Annotated[str, Form()]):
            self.orders.append({"drink": drink, "size": size})
            return RedirectResponse(f"/?ticket={40 + len(self.orders)}", 303)

        @app.post("/reset")
        def reset():
            if self.resets_fail:
                raise HTTPException(500)
            self.orders.clear()

        @app.get("/state")
        def state():
            return {"orders": self.orders}
