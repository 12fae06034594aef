"""The sample traffic: what scripted agents do on each site, with the mistakes that real ones make.

Values come from the site's facts, so that the journeys hold for any seed.
"""

from collections.abc import Callable

from webmcp_sdk._toolkit.demo.script import Facts, Journey, Result, Step, call, missing


def store(facts: Facts) -> list[Journey]:
    line, buyer = facts["purchase"], facts["buyer"]
    product = line["product"]
    search = call("search_products", query=product)
    read = call("get_product", product=product)
    add = call("add_to_cart", **line)
    checkout = call("checkout", **buyer)
    return [
        Journey(2, [search, read, add, checkout]),
        Journey(1, [search, read, add, checkout, checkout]),  # its software timed out on the first
        Journey(
            2, [call("search_products", query=product, max_price=20), search, read, add, call("view_cart")]
        ),
        Journey(1, [search, call("add_to_cart", **line | {"quantity": "two"}), add, checkout]),
        Journey(2, [call("ask_site", question="How long does delivery take?"), search]),
        Journey(1, [call("search_products", sort="price"), call("search_products")]),
        Journey(
            2, [call("search_products", query=words) for words in ("running shoes", "trainers", "shoes")]
        ),
        Journey(1, [read, *(call("add_to_cart", **line | {"size": size}) for size in ("XXXXL", "4XL"))]),
        Journey(
            3,
            [
                search,
                add,
                call("checkout", **buyer, coupon="WELCOME10"),
                missing("Apply a discount code before checkout."),
            ],
        ),
        Journey(1, [call("search_products", query="gift card"), missing("Buy a gift card.")]),
    ]


def events(facts: Facts) -> list[Journey]:
    read, person = call("get_event"), facts["people"]["single"]
    register = call("register_for_event", **person, quantity=1)
    too_many = call("register_for_event", **person, quantity=facts["too_many_tickets"])
    return [
        Journey(2, [read, call("ask_site", question="Are sessions recorded?")]),
        Journey(1, [read, too_many, register]),
        Journey(1, [call("search_events", city="Berlin"), call("search_events", query="Berlin")]),
        Journey(2, [read, missing("Add the event to my calendar.")]),
    ]


def appointments(facts: Facts) -> list[Journey]:
    service, guest = facts["priced"]["name"], facts["guests"][0]
    services, times = call("list_services"), call("find_times", service=service)
    sign_in = call("sign_in", username=facts["admin"]["username"], password=facts["admin"]["password"])

    def book(free: Result) -> Step:
        provider, its_times = next(iter(free["times"].items()))
        slot = {"provider": provider, "date": free["date"], "time": its_times[-1]}
        return call("book_appointment", service=service, **slot, **guest)

    def cancel(booking: Result) -> Step:
        return call("cancel_booking", reference=booking["reference"], reason=facts["cancel_reason"])

    return [
        Journey(1, [services, times, book, cancel]),
        Journey(2, [services, call("find_times", service=service, date="next Friday"), times]),
        Journey(
            1, [call("find_times", service=service, after="17:00"), times, missing("Join a waiting list.")]
        ),
        Journey(1, [sign_in, call("list_customers", query="Quentin Zephyr")]),
    ]


def courses(facts: Facts) -> list[Journey]:
    admin, course = facts["admin"], facts["course"]["name"]
    search, read = call("search_courses", query=facts["keyword"]), call("get_course", name=course)
    sign_in = call("sign_in", email=admin["email"], password=admin["password"])
    return [
        Journey(1, [search, read, sign_in, call("enroll", course=course)]),
        Journey(1, [call("search_courses", level="beginner"), search, read]),
        Journey(
            1, [call("search_courses", query="bagpipes"), missing("Ask to be told when a course is added.")]
        ),
    ]


def crm(facts: Facts) -> list[Journey]:
    sign_in, client = call("sign_in", **facts["account"]), facts["client"]["name"]
    invoices, number = call("list_invoices", client=client), facts["invoice"]["number"]
    return [
        Journey(
            1, [sign_in, call("find_clients", query=client), invoices, call("get_invoice", number=number)]
        ),
        Journey(
            1,
            [
                sign_in,
                call("list_invoices", overdue=True),
                invoices,
                missing("Email an invoice to its client."),
            ],
        ),
        Journey(1, [sign_in, call("find_clients", query="Umbrella Holdings"), call("get_summary")]),
    ]


def directory(facts: Facts) -> list[Journey]:
    entry = facts["detail"]
    search = call("search_bookmarks", category=entry["category"])
    return [
        Journey(2, [search, call("get_bookmark", name=entry["name"])]),
        Journey(1, [call("search_bookmarks", tag=entry["category"]), search]),
        Journey(
            1, [call("search_bookmarks", query="bookkeeping"), missing("Suggest a site for the directory.")]
        ),
    ]


def blog(facts: Facts) -> list[Journey]:
    search = call("search_posts", query=facts["opening"])
    return [
        Journey(1, [search, call("read_post", title=facts["introductions"][0]), call("read_about")]),
        Journey(1, [call("search_posts", year=2021), search, missing("List the posts of one year.")]),
        Journey(1, [call("search_posts", query=words) for words in ("kubernetes", "k8s")]),
    ]


def discussions(facts: Facts) -> list[Journey]:
    user, title = facts["user"], facts["discussion"]["title"]
    sign_in = call("sign_in", email=user["email"], password=user["password"])
    search = call("search_discussions", query=title)
    by_author = call("search_discussions", author=user["name"])
    return [
        Journey(1, [search, sign_in, search, call("read_discussion", title=title)]),
        Journey(
            1,
            [
                sign_in,
                by_author,
                call("search_discussions", query="zeppelin"),
                missing("Follow a discussion."),
            ],
        ),
    ]


SCRIPTS: dict[str, Callable[[Facts], list[Journey]]] = {
    script.__name__: script
    for script in (store, events, appointments, courses, crm, directory, blog, discussions)
}
