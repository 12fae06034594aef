"""The usage store, and the page and the report that are made from it.

recorder -> writer -> tallies -> database    on the host, behind a queue
database -> report -> page or terminal       when an owner looks
"""
