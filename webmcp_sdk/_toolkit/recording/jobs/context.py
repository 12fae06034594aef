"""What the drafts of one recording share."""

from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.finding import Findings
from webmcp_sdk._toolkit.recording.jobs.plan import Plan
from webmcp_sdk._toolkit.recording.jobs.routes import Route
from webmcp_sdk._toolkit.recording.jobs.session import Session
from webmcp_sdk._toolkit.recording.jobs.tokens import Tokens
from webmcp_sdk._toolkit.recording.jobs.tries import Job, Try
from webmcp_sdk._toolkit.recording.model import Exchange
from webmcp_sdk._toolkit.suggest.addresses import is_id
from webmcp_sdk._toolkit.suggest.page import spaced_words
from webmcp_sdk._toolkit.suggest.vocabulary import is_ordinary


class Context:
    def __init__(self, findings: Findings) -> None:
        self.findings, self.history, self.routes = findings, findings.history, findings.routes
        self.session = Session(self.history, self.routes, findings.jobs)
        self.tokens = Tokens(self.history, self.routes, self.session.sign_ins)
        self.plans: list[Plan] = []
        tries = [each for job in findings.jobs for each in job.tries]
        texts = [values.text_of(each.sent[key]) for each in tries for key in each.typed]
        texts += [slot.value for each in tries for slot in each.route.slots]
        private = (text for text in (*texts, *findings.users) if 2 < len(text) < 100)
        self._private = {spaced_words(text) for text in private if not (is_ordinary(text) or is_id(text))}

    def may_show(self, text: str) -> bool:
        """Returns whether a text has no name of a user or a record, and nothing that was typed."""
        spaced = spaced_words(text)
        return not any(each.strip() and each in spaced for each in self._private)

    def unique_name(self, name: str, *hints: str) -> str:
        taken = {plan.name for plan in self.plans}
        longer = (f"{name}_{hint}" for hint in hints if hint and hint not in name)
        numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
        return next(each for each in (name, *longer, *numbered) if each not in taken)

    def read_of(
        self, answer: Exchange, route: Route, name: str, description: str, is_shared: bool = True
    ) -> Plan:
        """Returns the read of an address. If the owner did not do it as a job, it is added."""
        for plan in self.plans if is_shared else ():
            is_same = plan.job.model.method == "GET" and plan.route.shape == route.shape
            if is_same and not plan.job.is_write and not plan.job.model.search_keys:
                return plan
        plan = Plan(Job([Try(answer, route, None)]), route, self.unique_name(name), description)
        plan.add_slots(route, lambda one: one.route)
        self.plans.append(plan)
        return plan
