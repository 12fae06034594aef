"""Eight ordinary web apps with pages for people. None of them knows about WebMCP.

Each is a package with `create(directory, *, seed, scale, now) -> DemoSite`, built on `kit`.

Their tools are in `golden_impls`, and use the same rules as the pages. `webmcp demo` runs them in real time.
`webmcp conformance` fixes the clock at 2026-10-20 10:05 UTC, and resets the site before each task, which also
ends every session.
"""
