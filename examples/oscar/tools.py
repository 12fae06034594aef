"""All that an owner adds to Oscar, besides two lines in settings.py and the template payment_details.html."""

from django import forms
from oscar.apps.customer.forms import EmailAuthenticationForm

from webmcp_sdk.django import webmcp


class Search(forms.Form):
    q = forms.CharField(label="Words in the product's name")


class Quantity(forms.Form):
    quantity = forms.IntegerField(min_value=1)


def signed_in(request):
    return request.user.is_authenticated


def with_ids(found):
    """The page shows a product's id only at the end of its address."""
    return {"products": [row | {"id": int(row["id"][:-1].rpartition("_")[2])} for row in found["products"]]}


# fmt: off
LINES = {"each": ".basket-items", "product": "h3", "price": ".col-md-2 .price_color, .col-sm-2 .price_color"}
ORDERED = {**LINES, "each": ".basket-items:has(h3 a)", "quantity": ".text-center"}
TOTAL = "#basket_totals h3.price_color"
BASKET = {"lines": {**LINES, "quantity": "input[name$=quantity]@value"}, "total": TOTAL}

webmcp.expose("GET", "search:search", name="search_products", description="Find products.", input=Search,
              extract={"products": {"each": ".product_pod", "name": "h3 a@title", "price": ".price_color",
                                    "stock": ".availability", "id": "h3 a@href"}}, result=with_ids)
webmcp.expose("POST", "/basket/add/{product_id}/", name="add_to_basket", input=Quantity,
              description="Add a product to the basket, by the id that search_products gives.",
              fixed={"next": "/basket/"}, extract=BASKET)
webmcp.expose("GET", "basket:summary", name="view_basket", description="Show the basket and its total.",
              extract=BASKET)
webmcp.expose("POST", "customer:login", name="sign_in",
              description="Sign in. Tools to check out then appear.",
              input=EmailAuthenticationForm(host=None, prefix="login"), fixed={"login_submit": "1"},
              rename={"email": "login-username", "password": "login-password"}, hide="login-redirect_url",
              success="redirect", result="{signed_in: `true`}", when=lambda request: not signed_in(request))
webmcp.expose("POST", "checkout:shipping-address", name="set_address", when=signed_in,
              description="Say where to send the order. review_order then shows the total.",
              hide=["line2", "line3", "state", "phone_number"],
              rename={"street": "line1", "city": "line4"},
              success="/checkout/shipping-method/", errors=".alert-warning", extract={"address": "address"})
webmcp.expose("GET", "checkout:preview", name="review_order", description="Show the order to be placed.",
              extract={"lines": LINES, "address": "address", "total": TOTAL}, errors=".alert-warning",
              when=signed_in)
webmcp.expose("POST", "checkout:preview", name="place_order", description="Place the order.", when=signed_in,
              fixed={"action": "place_order"}, send="form", success="/checkout/thank-you/",
              errors=".alert-warning", confirm="Order for {total}?", preview="review_order", goal=True,
              consequential=True, navigate="/checkout/thank-you/",
              extract={"order": ".lead strong", "lines": ORDERED, "address": "address", "total": TOTAL})
# fmt: on
