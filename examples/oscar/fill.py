"""Makes the database of a fictional stationer."""

import database
import wsgi  # noqa: F401
from django.apps import apps
from django.core.management import call_command


def add(model, **values):
    return apps.get_model(model).objects.create(**values)


database.FOLDER.mkdir(exist_ok=True)
call_command("migrate", verbosity=0)
apps.get_model("auth.User").objects.create_user("ada", "ada@example.com", "plum-kettle-42")
add("address.Country", iso_3166_1_a2="GB", printable_name="United Kingdom", is_shipping_country=True)
stationery, store = add("catalogue.ProductClass", name="Stationery"), add("partner.Partner", name="Store")
for title, price, stock in [
    ("Fountain pen", "32.00", 5),
    ("Blue ink", "6.50", 40),
    ("Green ink", "7.25", 0),
    ("Ruled notebook", "4.00", 60),
]:
    product = add("catalogue.Product", title=title, product_class=stationery)
    add(
        "partner.StockRecord",
        product=product,
        partner=store,
        partner_sku=title,
        price=price,
        num_in_stock=stock,
    )
call_command("rebuild_index", interactive=False, verbosity=0)
database.copy(database.LIVE, database.FRESH)
