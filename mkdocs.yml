# Zensical's settings. scripts/manual.py copies the pages to docs_dir, under their paths in the repository.
site_name: webmcp-sdk
docs_dir: .manual/pages
site_dir: .manual/site

theme:
  font: false  # no request to another host
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]

extra_css: [docs/manual.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - sane_lists
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # GitHub's anchors

nav:
  - Start:
      - Overview: README.md
      - docs/concepts.md
      - docs/install.md
      - docs/getting-started.md
      - docs/django.md
      - docs/flask.md
      - Any language: docs/proxy.md
      - docs/browsers.md
      - All pages: docs/README.md
  - How-to:
      - docs/how-to/sign-in.md
      - docs/how-to/forms.md
      - docs/how-to/htmx.md
      - docs/how-to/single-page-apps.md
      - docs/how-to/design-tools.md
      - docs/how-to/page-tools.md
      - docs/how-to/broken-tools.md
      - docs/how-to/backends.md
      - docs/how-to/deploy.md
      - docs/how-to/troubleshoot.md
      - Upgrade: CHANGELOG.md
  - Reference:
      - Overview: docs/reference.md
      - API:
          - docs/reference/tools.md
          - docs/reference/arguments.md
          - docs/reference/forms.md
          - docs/reference/results.md
          - docs/reference/page.md
          - docs/reference/settings.md
          - docs/reference/testing.md
      - Adapters:
          - docs/django-reference.md
          - docs/reference/flask.md
          - docs/proxy-reference.md
      - In production:
          - docs/guarantees.md
          - docs/security.md
          - docs/telemetry.md
          - docs/usage.md
      - Commands:
          - docs/record.md
          - docs/suggest.md
          - docs/call.md
          - docs/check.md
          - docs/conformance.md
          - docs/task-files.md
          - docs/runs.md
          - docs/golden-sites.md
  - Evidence:
      - benchmarks/README.md
      - benchmarks/proxy.md
      - benchmarks/usage-page.md
      - benchmarks/tools-vs-pages.md
      - benchmarks/golden-tasks.md
      - The original applications: golden_impls/originals.md
      - benchmarks/local_model/README.md
      - tests/core/once/fault-test.md
      - tests/form_oracle/README.md
      - tests/core/stress/README.md
  - Contributing:
      - CONTRIBUTING.md
      - docs/architecture.md
      - docs/protocol.md
      - SECURITY.md
