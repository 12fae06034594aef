from webmcp_sdk.django import webmcp

webmcp.expose("POST", "login", name="sign_in")
webmcp.expose("POST", "/books/{book}/remove", name="remove_book")
webmcp.expose("GET", "book-list")
webmcp.expose("POST", "book-list")
webmcp.expose("PATCH", "book-detail")
webmcp.expose("POST", "ninja:ninja_echo")
webmcp.expose("POST", "admin:library_shelf_add")
webmcp.expose("POST", "admin:library_book_change", name="admin_change")
