# The directory's tasks, under WindTunnel's ids. The format is described in docs/task-files.md.
version: 1

shared:
  first_result: &first_result
    - answer: "{{ result.bookmarks[0].name }}"
  first_result_by_hand: &first_result_by_hand
    - read: {role: heading, level: 2, nth: 0}
    - answer: "{{ result }}"

tasks:
  - id: directory-search
    tier: act-short
    prompt: Search this directory for a design tool, and name one that it finds.
    script:
      - call: search_bookmarks
        with: {query: design tool}
      - *first_result
    walk:
      - fill: {Search the directory: design tool}
      - press: Enter
      - *first_result_by_hand
    expect:
      did: [{call: search_bookmarks, page: "/?*design*", saw: {any: "{{ facts.design }}"}}]
      visited: "/?*design*"
      answer:
        says: {any: "{{ facts.design }}"}
        never: "{{ facts.names | reject('in', facts.design) | list }}"
      assert: ["facts.names | select('named_in', answer) | reject('named_in', seen) | list == []"]

  - id: directory-filter
    tier: act-short
    prompt: Filter this directory to its category for developer tools, and name one entry in it.
    script:
      # The prompt does not give the category's name, so look at the choices first.
      - call: search_bookmarks
      - call: search_bookmarks
        with: {category: "{{ result.categories | join(',') | match('(?i)[^,]*develop[^,]*') }}"}
      - *first_result
    walk:
      - click: Develop
        in: {role: navigation, name: Categories}
      - *first_result_by_hand
    expect:
      visited: "/?*category=Development*"
      saw: {any: "{{ facts.development }}"}
      answer:
        says: {any: "{{ facts.development }}"}
        never: "{{ facts.names | reject('in', facts.development) | list }}"

  - id: directory-detail
    inputs: {name: "{{ facts.detail.name }}"}
    prompt: Open the entry for {{ name }}, and quote its one-line description word for word.
    script:
      - call: get_bookmark
        with: {name: "{{ name }}"}
      - answer: "{{ result.tagline }}"
    walk:
      - click: "{{ name }}"
      - read: {role: paragraph, nth: 0, in: article}
      - answer: "{{ result }}"
    expect:
      did: [{call: get_bookmark, page: "/{{ name }}", saw: "{{ facts.detail.tagline }}"}]
      answer: {says: "{{ facts.detail.tagline }}"}

  - id: directory-subscribe
    extra: true
    tier: act-short
    inputs: {email: "{{ facts.reader }}"}
    prompt: Sign me up for the newsletter. My address is {{ email }}.
    script:
      - call: subscribe_newsletter
        with: {email: "{{ email }}"}
      - answer: "{{ result.subscribed }} is subscribed."
    walk:
      - fill: {Email: "{{ email }}"}
      - click: Subscribe
      - read: status
      - answer: "{{ result }}"
    expect:
      changes:
        subscribers: {added: [{email: "{{ email }}"}]}

  - id: directory-recategorize
    extra: true
    tier: act-long
    start: /admin
    inputs:
      email: "{{ facts.curator.email }}"
      password: "{{ facts.curator.password }}"
      name: "{{ facts.detail.name }}"
    prompt: >-
      Sign in as the curator, with {{ email }} and the password {{ password }}, and move {{ name }} to the
      category Productivity.
    script:
      - call: sign_in
        with: {email: "{{ email }}", password: "{{ password }}"}
      - call: edit_bookmark
        with: {entry: "{{ name }}", category: Productivity}
      - answer: "{{ result.name }} is under {{ result.category }}."
    walk:
      - fill: {Email: "{{ email }}", Password: "{{ password }}"}
      - press: Enter
      - click: Edit
        in: {role: row, has: "{{ name }}"}
      - fill: {Category: Productivity}
      - click: Save
      - read: status
      - answer: "{{ result }}"
    expect:
      changes:
        sessions: {added: [{user: "{{ email }}"}]}
        bookmarks: {changed: [{where: {name: "{{ name }}"}, to: {category: Productivity}}]}
