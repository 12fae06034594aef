"""A GET that looks like a write stops start-up, until the owner says what it is."""

import pytest
from fastapi import Request

from tests.core.sdk.apps import Site, published
from webmcp_sdk import ToolDefinitionError


def define(name, route, **options):
    app = Site()

    @app.get("/{rest:path}")
    def endpoint(request: Request):
        return {}

    app.webmcp.expose("GET", route, name=name, description="Does its job.", **options)
    return published(app)[name]


ACTIONS = {"type": "object", "properties": {"do": {"type": "string", "enum": ["show", "delete"]}}}
WRITING_NAMES = (
    "add_to_cart addToCart cart_add logout signOut log_off delete_page update_status set_language mark_read "
    "like_post vote book_table place_order post_comment get_or_create_basket unsubscribe hold_ticket checkout"
)
READING_NAMES = (
    "get_order search list_added_items order_status book_details post_list vote_count address archive order "
    "login_history last_update upload_status can_delete get_cancel_policy settings deleted_items "
    "refund_policy order_items book_author latest_posts change_log payment_methods"
)


@pytest.mark.parametrize(
    ("name", "route", "options"),
    [
        *((name, "/a", {}) for name in WRITING_NAMES.split()),
        ("job", "/cart/add", {}),
        ("get_item", "/cart/add/{id}", {}),
        ("job", "/logout", {}),
        ("job", "/deleteuser.php", {}),
        ("job", "/posts/{id}/like/", {}),
        ("job", "/index.php?action=delete", {}),
        ("job", "/shop?add-to-cart={id}", {}),
        ("job", "/index.php", {"fixed": {"do": "remove"}}),
        ("job", "/index.php", {"input": ACTIONS}),
    ],
)
def test_a_get_that_looks_like_a_write_needs_read_only(name, route, options):
    with pytest.raises(ToolDefinitionError, match="read_only=False"):
        define(name, route, **options)


@pytest.mark.parametrize(
    ("name", "route"),
    [
        *((name, "/a") for name in READING_NAMES.split()),
        ("orders", "/orders/{delete}"),
        ("posts", "/archive/{year}"),
        ("read_page", "/doku.php?do=edit&id={page}"),
        ("get_terms", "/cancel-policy"),
        ("review_order", "/checkout/preview/"),
        ("changes", "/log?type=delete"),
    ],
)
def test_a_plain_read_starts(name, route):
    assert define(name, route)["annotations"]["readOnlyHint"] is True


@pytest.mark.parametrize("read_only", [True, False])
def test_the_owner_may_answer_either_way(read_only):
    tool = define("add_to_cart", "/cart/add", read_only=read_only)
    assert (tool["annotations"]["readOnlyHint"], tool.get("once", False)) == (read_only, not read_only)
