"""Notices that a request's transaction was rolled back."""

from typing import Any

from django.db import connections

from webmcp_sdk.django._private import non_atomic_databases


class Transaction:
    """Watches whether a request's transaction commits.

    Under ATOMIC_REQUESTS, a view that swallows a database error answers as usual, and nothing is saved.
    """

    def __init__(self, connection: Any) -> None:
        self._connection, self._has_begun, self._has_committed = connection, False, False
        connection.execute_wrappers.insert(0, self._on_query)

    @classmethod
    def around(cls, view: Any) -> "list[Transaction]":
        exempt = non_atomic_databases(view)
        atomic = [each for each in connections.all() if each.settings_dict["ATOMIC_REQUESTS"]]
        # A TestCase's transaction is open already, and never commits.
        return [cls(each) for each in atomic if each.alias not in exempt and not each.in_atomic_block]

    def was_rolled_back(self) -> bool:
        self._connection.execute_wrappers.remove(self._on_query)
        return self._has_begun and not self._has_committed

    def _on_query(self, execute: Any, *query: Any) -> Any:
        if not self._has_begun and self._connection.in_atomic_block:
            self._has_begun = True
            self._connection.on_commit(self._committed)
        return execute(*query)

    def _committed(self) -> None:
        self._has_committed = True
