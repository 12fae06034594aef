"""Plain rules from what went wrong in journeys to what the owner could do about it."""

from webmcp_sdk._core.observe.invented_names import OTHER_NAME
from webmcp_sdk._drivers.usage.calls import SEPARATOR
from webmcp_sdk._toolkit.usage.report import Fix
from webmcp_sdk._toolkit.usage.sums import Tally
from webmcp_sdk._toolkit.usage.wording import counted

# For each kind of trouble: what happened, and the advice.
_RULES = {
    "invented": (
        "Agents sent {subject} to {tool}",
        "Offer that argument, or say in the description what to use instead.",
    ),
    "wrong": (
        "Agents left out {subject} of {tool}, or got it wrong,",
        "Describe the argument with an example, or list the values that it takes.",
    ),
    "nothing": (
        "{tool} found nothing",
        "Match more loosely, or answer with near matches and what to try next.",
    ),
    "asked": ("Agents asked for “{subject}”", "Offer a tool for it, or say that the site does not do this."),
    "unknown": (
        "{tool} ended in {subject}, with the write's outcome unknown,",
        "Mend the endpoint or raise its timeout, and offer a read that shows whether the write happened.",
    ),
    "unconfirmed": (
        "{tool} could not confirm its write",
        'Set success= to a CSS selector or a landing path that only a success has, or to "redirect".',
    ),
    "threw": (
        "{tool} broke in the page",
        "Mend its handler. To refuse a call, return isError and the reason: agents never see a throw.",
    ),
    "failed": ("{tool} failed with {subject}", "Make its error say what the agent should do next."),
}
_ADVICE_BY_CODE = {
    "unauthenticated": "Offer it only after sign-in, with when=, or say in its description how to sign in.",
    "forbidden": "Offer it only to those who may use it, with when=.",
    "not_found": "Say in the description which values the site knows, or which tool lists them.",
    "rate_limited": "Raise the limit, or let one call do more.",
    "declined": "People said no. Check that the description and the confirmation say what it does.",
    "timeout": "Make the endpoint faster, or raise the tool's timeout.",
    "cancelled": "Agents stopped waiting. See whether the endpoint is slow.",
    "server_error": "Mend the endpoint. The calls show the exception, and the line that raised it.",
    "unavailable": "See in the calls who refused it, and whether the agent could have known.",
    "network": "Check the proxies between the browser and the site.",
}
# For the tools and forms that a page registers itself, by the rule that left a call unconfirmed.
_ADVICE_ON_PAGE_TOOLS = {
    "result_unseen": "Set observe_early=True, or register the tool after the SDK's script has run.",
    "doubtful_result": "Add isError: true to each result that is a refusal.",
    "form_unanswered": "Give the agent the result with event.respondWith(), or make a tool of the endpoint.",
}


def advice_on_unconfirmed(rule: str) -> str:
    """Names the option that would settle a write's outcome."""
    if rule == "refusal_sign":
        return "Set errors= to where the site shows a refusal, and success= to what only a success has."
    return _ADVICE_ON_PAGE_TOOLS.get(rule, _RULES["unconfirmed"][1])


def fix_for(trouble: Tally) -> Fix:
    rule, _, subject = trouble.key.partition(SEPARATOR)
    template, advice = _RULES[rule]
    if rule == "failed":
        advice = _ADVICE_BY_CODE.get(subject, advice)
    elif rule == "unconfirmed":
        advice = advice_on_unconfirmed(subject)
        if subject in _ADVICE_ON_PAGE_TOOLS:  # such a tool may well be a read
            template = "{tool} ended unconfirmed"
    elif (rule, subject) == ("invented", OTHER_NAME):
        advice = "Uncommon names may hold personal data. Set error_text=True to record them."
    stopped = min(max(trouble.amount, 0), trouble.times)  # rare keys may have been cut from a bucket
    happened = template.format(tool=trouble.tool, subject=subject)
    evidence = f"{happened} in {counted(trouble.times, 'journey')}; {stopped:,} stopped there."
    return Fix(*trouble.finding, trouble.tool, rule, subject, stopped, evidence, advice)
