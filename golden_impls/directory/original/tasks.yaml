# WindTunnel's tasks for the original directory, on the seed of its repository.
version: 1

tasks:
  - id: directory-search
    tier: act-short
    prompt: Search this directory for a design tool, and name one that it finds.
    script:
      - call: search_bookmarks
        with: {phrase: design tool}
      - answer: "{{ result.entries[0].name }}"
    expect:
      visited: "/?search=*design*"
      saw: {any: &design [Figma, Dribbble]}
      answer: {says: {any: *design}, never: [GitHub, React, Notion, Coursera]}

  - id: directory-filter
    tier: act-short
    prompt: Filter this directory to its category for developer tools, and name one entry in it.
    script:
      - call: list_category
        with: {category: development}
      - answer: "{{ result.entries[0].name }}"
    expect:
      visited: /?category=development
      saw: &development [GitHub, React]
      answer: {says: {any: *development}, never: [Figma, Dribbble, Notion, Coursera]}

  - id: directory-detail
    inputs: {name: Figma}
    prompt: Open the entry for {{ name }}, and quote its one-line description word for word.
    script:
      - call: get_bookmark
        with: {slug: "{{ name | lower }}"}
      - answer: "{{ result.tagline }}"
    expect:
      visited: /figma
      saw: &tagline The collaborative interface design tool
      answer: {says: *tagline}
