# The hooks use the tools that scripts/test installs, so they have the versions that CI has.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: import-layers
        name: import layers
        entry: .venv/bin/lint-imports --no-logo
        language: system
        files: ^webmcp_sdk/.*\.py$
        pass_filenames: false
      - id: script
        name: the script's types, format and build
        entry: npm run --silent check
        language: system
        files: ^(webmcp_sdk/_runtime/|scripts/.*\.mjs$)
        pass_filenames: false
