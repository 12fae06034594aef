# The blog's tasks, under WindTunnel's ids. The format is described in docs/task-files.md.
version: 1

tasks:
  - id: blog-find-post
    inputs: {opening: "{{ facts.opening }}"}
    prompt: Find a post on this blog whose title begins with "{{ opening }}", and give that title in full.
    script:
      - call: search_posts
        with: {query: "{{ opening }}"}
      - set: {titles: "{{ result.posts | map(attribute='title') | list }}"}
      - &first_title
        answer: "{{ titles | join('\n') | match('(?m)^' ~ opening ~ '.+') }}"
    walk:
      - fill: {Search posts: "{{ opening }}"}
      - press: Enter
      - {list: {role: heading, level: 2}, as: titles}
      - *first_title
    expect:
      saw: {any: "{{ facts.introductions }}"}
      answer:
        says: {any: "{{ facts.introductions }}"}
        never: "{{ facts.other_titles }}"

  - id: blog-read-author
    start: /about
    prompt: Who does the About page of this blog name as its author? Give the full name.
    script:
      - call: read_about
      - answer: "{{ result.author.name }}"
    walk:
      - read: {role: heading, level: 2}
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.author }}"
      answer: {says: "{{ facts.author }}", never: "{{ facts.guest }}"}
