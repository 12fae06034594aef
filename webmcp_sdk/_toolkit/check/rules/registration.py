"""Why tools do not register."""

import re
from urllib.parse import urlsplit

from webmcp_sdk._core.publish import csp
from webmcp_sdk._core.publish.catalog import SCRIPT_PATH
from webmcp_sdk._toolkit.check.facts import Inspection, Page
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule
from webmcp_sdk._toolkit.check.visits import shown

_CSP = "content-security-policy"
_TOOLS_POLICY = re.compile(r"(?:^|,)\s*tools=(\([^)]*\)|[^,;\s]*)")
_DEFINED_AS = re.compile(r"\('?(\w+)'?\) cannot be a tool|both named '(.+?)'")


@rule("error", "Do as the message says, and check again: start-up stops at the first such tool.")
def tool_definition(site: Inspection) -> Problems:
    """Finds a mistake that stops the app's start-up."""
    if site.definition_error:
        named = _DEFINED_AS.search(site.definition_error)
        yield Problem(site.definition_error, (named[1] or named[2]) if named else None)


@rule("error", "Serve the site over HTTPS. For development, use localhost.")
def insecure_origin(site: Inspection) -> Problems:
    """Finds a page that is not a secure context. It needs a URL."""
    for page in site.pages:
        if page.rendering and not page.rendering.secure:
            yield Problem(f"{shown(page.url)} is not a secure context, so it has no WebMCP.", page=page.path)


@rule("error", "Send tools=(self), or leave tools out of the header.")
def permissions_policy(site: Inspection) -> Problems:
    """Finds a policy that denies `tools`."""
    for page in site.pages:
        if allowed := _policy_against_tools(page):
            yield Problem(f"Permissions-Policy has tools={allowed}, so no tool can register.", page=page.path)


@rule("error", "Drop the header, and use postMessage in place of document.domain.")
def origin_agent_cluster(site: Inspection) -> Problems:
    """Finds the header `Origin-Agent-Cluster: ?0`."""
    for page in site.pages:
        if _leaves_cluster(page):
            yield Problem("Origin-Agent-Cluster is ?0, so no tool can register.", page=page.path)


@rule("error", "Allow the script in script-src, by 'self' or a nonce, and its calls by connect-src 'self'.")
def content_security_policy(site: Inspection) -> Problems:
    """Finds a policy that blocks the script or its calls."""
    for page in site.pages:
        if blocked := _blocked_script(site, page):
            yield Problem(
                f"The Content Security Policy blocks {blocked}.{_why_no_nonce(page)}", page=page.path
            )
        if page.sdk_script and (directive := _directive_against_calls(page)):
            yield Problem(f"The Content Security Policy's {directive} blocks every call.", page=page.path)


@rule("error", "Register with document.modelContext.registerTool(tool).")
def obsolete_api(site: Inspection) -> Problems:
    """Finds use of `navigator.modelContext`. It needs a URL."""
    for page in site.pages:
        if _uses_only_old_api(page):
            yield Problem("The page looks for navigator.modelContext, which is gone.", page=page.path)


@rule(
    "error", "Give each tool an execute function, a description, and a name of its own from A-Z a-z 0-9 _ -."
)
def registration_rejected(site: Inspection) -> Problems:
    """Finds a tool that the browser refused. It needs a URL."""
    for page in site.pages:
        if page.rendering and not _is_barred(page):
            for one in page.rendering.rejections:
                where = f"in a frame of {page.path}" if one.in_frame else f"on {page.path}"
                advice = ' The frame needs allow="tools".' if "permissions policy" in one.reason else ""
                yield Problem(f"The browser refused it {where}: {one.reason}{advice}", one.tool, page.path)


@rule(
    "error",
    "Leave inject=True, or put {{ webmcp_script() }} in the page. It needs a doctype or <html> tag. "
    f'Behind nginx or Caddy, put <script src="{SCRIPT_PATH}" defer></script> in the site\'s template.',
)
def script_missing(site: Inspection) -> Problems:
    """Finds a page without the SDK's script."""
    for page in site.pages:
        is_missing = page.lacks_script or (site.expects_script and not page.sdk_script)
        if is_missing and not _blocked_script(site, page):
            problem = "The page does not load the SDK's script, so it offers no tool."
            yield Problem(f"{problem} {_why_no_tag(page)}" if page.lacks_script else problem, page=page.path)


@rule("error", "Let the SDK or `webmcp proxy` add the tag, which then has a hash. nginx cannot make one.")
def integrity_policy(site: Inspection) -> Problems:
    """Finds a tag without a required hash."""
    for page in site.pages:
        if _lacks_required_hash(page):
            yield Problem("Integrity-Policy blocks the SDK's script, whose tag has no hash.", page=page.path)


@rule("warning", "If a `when` depends on this cookie, give it Path=/, or replace `when` with `pages`.")
def cookie_path(site: Inspection) -> Problems:
    """Finds a cookie whose `Path` hides it from `when`. It needs a URL."""
    for name, path in site.unseen_cookies.items():
        yield Problem(f"The cookie {name} has Path={path}, so `when` lacks it when the tools are listed.")


@rule("error", "Declare a tool. If there is one, look at its page and at who may see it: --page, --sign-in.")
def no_tools(site: Inspection) -> Problems:
    """Finds a site with no tools, for a reason that no other rule names."""
    if site.why_no_tools and not any(tool.form for tool in site.tools):
        yield Problem(site.why_no_tools)
    for page in site.pages:
        if (seen := page.rendering) and not seen.tool_names:
            is_explained = _is_barred(page) or _blocked_script(site, page) or _uses_only_old_api(page)
            if not (is_explained or seen.rejections or page.lacks_script or _lacks_required_hash(page)):
                yield Problem("The page registered no tool.", page=page.path)


@rule("warning", "Mend the script: it may be one that registers tools.")
def script_error(site: Inspection) -> Problems:
    """Finds a script that failed. It needs a URL."""
    for page in site.pages:
        if seen := page.rendering:
            blocked = seen.blocked_scripts if seen.tool_names else []
            for error in [*seen.script_errors, *(f"was blocked by CSP: {source}" for source in blocked)]:
                yield Problem(f"A script {error}", page=page.path)


def _why_no_tag(page: Page) -> str:
    """Explains, from what the browser saw, why a front server added no tag that works."""
    if "caddy" in (page.headers.get("server", "") + page.headers.get("via", "")).lower():
        return "Caddy cannot add the tag, unless its configuration has `import webmcp_pages`."
    if page.rendering and page.rendering.had_early_hints:
        return (
            "The site sends 103 Early Hints, and nginx before 1.29 cannot change the page that follows them."
        )
    if page.rendering and page.rendering.has_tag_in_comment:
        return "Its tag landed inside a comment that comes before <head> and has markup in it."
    if "content-encoding" in page.headers:
        return "Unless inject is off, the site sends it compressed, and nginx cannot change such a page."
    return "Either inject is off, or the front server found no <head>, <title> or <body> in it."


def _why_no_nonce(page: Page) -> str:
    nonce = csp.admission((page.headers.get(_CSP, "").encode(),), ())[1]
    is_nginx = "nginx" in page.headers.get("server", "")
    if is_nginx and nonce and page.sdk_script and "nonce" not in _sdk_tag(page):
        return (
            " The SDK's tag lacks the nonce: nginx reads it from the site's own headers, "
            "and before 1.23 only from the first Content-Security-Policy."
        )
    return ""


def _lacks_required_hash(page: Page) -> bool:
    is_required = "script" in page.headers.get("integrity-policy", "")
    return is_required and bool(page.sdk_script) and "integrity" not in _sdk_tag(page)


def _sdk_tag(page: Page) -> dict[str, str | None]:
    tags = (tag.attributes for tag in page.document.css("script[src]"))
    return next((tag for tag in tags if tag["src"] == page.sdk_script), {})


def _is_barred(page: Page) -> bool:
    is_insecure = page.rendering is not None and not page.rendering.secure
    return is_insecure or bool(_policy_against_tools(page)) or _leaves_cluster(page)


def _policy_against_tools(page: Page) -> str | None:
    allowed: str
    for allowed in _TOOLS_POLICY.findall(page.headers.get("permissions-policy", ""))[-1:]:  # the last wins
        if page.rendering:
            return None if page.rendering.tool_names or _names_own_origin(allowed, page) else allowed
        # In process the site's public name is not known, so any named origin may be its own.
        return None if re.search(r'\*|\bself\b|"', allowed) else allowed
    return None


def _names_own_origin(allowed: str, page: Page) -> bool:
    return bool(re.search(r"\*|\bself\b", allowed)) or f"//{urlsplit(page.url).netloc}" in allowed


def _leaves_cluster(page: Page) -> bool:
    return page.headers.get("origin-agent-cluster", "").strip() == "?0"


def _uses_only_old_api(page: Page) -> bool:
    seen = page.rendering
    return bool(seen and seen.secure and seen.sought_old_api and not (seen.tool_names or seen.rejections))


def _blocked_script(site: Inspection, page: Page) -> str | None:
    seen = page.rendering
    if seen and seen.tool_names:
        return None
    if seen and seen.blocked_scripts:
        return f"scripts ({', '.join(dict.fromkeys(seen.blocked_scripts))}), and no tool registered"
    if not (seen or site.expects_script):
        return None
    # The SDK leaves out a tag that would be blocked, so the browser has no violation to report.
    allowed, nonce = csp.admission((page.headers.get(_CSP, "").encode(),), ())
    if not allowed and not (page.sdk_script and page.document.css_first("script[integrity]")):
        return "scripts from the site's own origin, so no tool registers"
    tags = [tag.attributes for tag in page.document.css("script[src]")]
    has_nonce = any(tag["src"] == page.sdk_script and tag.get("nonce") == nonce for tag in tags)
    if nonce and page.sdk_script and not seen and not has_nonce and not _allows_self(page):
        return "the SDK's script, whose tag lacks the nonce"
    return None


def _allows_self(page: Page) -> bool:
    without_nonces = re.sub(r"'nonce-[^']*'", "", page.headers.get(_CSP, ""))
    return csp.admission((without_nonces.encode(),), ())[0]


def _directive_against_calls(page: Page) -> str | None:
    host = urlsplit(page.url).hostname or ""
    for policy in csp.parse_policies(
        tuple(text.encode() for text in (page.headers.get(_CSP, ""), *page.meta(_CSP)))
    ):
        for name in [name for name in ("connect-src", "default-src") if name in policy][:1]:
            sources = policy[name].lower().split()
            named = [source for source in sources if not source.startswith("'")]
            # In process the site's public name is not known, so any host may be its own.
            own = [
                one for one in named if not page.rendering or host in one or "*" in one or one.endswith(":")
            ]
            if "'self'" not in sources and not own:
                return name
    return None
