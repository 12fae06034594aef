"""Eight ordinary web apps with pages for people. None of them knows about WebMCP.

Each is a package with `create(directory, *, seed, scale, now) -> DemoSite`, built on `kit`.
"""
