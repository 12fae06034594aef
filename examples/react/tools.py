"""All that an owner adds to the API."""

from host import FRONT_ENDS, app, get_current_user

from webmcp_sdk.fastapi import WebMCP

webmcp = WebMCP(
    app,
    origins=FRONT_ENDS,
    values={"token": {"local_storage": "access_token"}},
    headers={"Authorization": "Bearer {token}"},
)
webmcp.expose(
    "POST",
    "/api/v1/login/access-token",
    name="sign_in",
    description="Sign in. Tools for your items then appear.",
    rename={"email": "username"},
    hide=["grant_type", "scope", "client_id", "client_secret"],
    save={"local_storage": "access_token", "value": "access_token"},
    result="{signed_in: `true`}",
)
webmcp.client_tool("sign_out", description="Sign out.", when=get_current_user)
webmcp.expose("GET", "/api/v1/items/", name="list_items", description="List my items.", when=get_current_user)
webmcp.expose("POST", "/api/v1/items/", name="add_item", description="Add an item.", when=get_current_user)
