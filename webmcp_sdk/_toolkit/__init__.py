"""Commands, pages and test helpers. Serving tools needs none of them."""
