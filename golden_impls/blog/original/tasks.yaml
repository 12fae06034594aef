# WindTunnel's tasks for the original blog, on the sample posts of its repository.
version: 1
facts:
  introductions: [Introducing Tailwind Nextjs Starter Blog, Introducing Multi-part Posts with Nested Routing]

tasks:
  - id: blog-find-post
    inputs: {opening: Introducing}
    prompt: Find a post on this blog whose title begins with "{{ opening }}", and give that title in full.
    script:
      - call: search_posts
        with: {words: "{{ opening }}"}
      - answer: "{{ result.posts | map(attribute='title') | join('\n') | match('(?m)^' ~ opening ~ '.+') }}"
    expect:
      saw: "{{ facts.introductions }}"
      answer: {says: {any: "{{ facts.introductions }}"}}

  - id: blog-read-author
    start: /about
    prompt: Who does the About page of this blog name as its author? Give the full name.
    script:
      - call: read_about
      - answer: "{{ result.name }}"
    expect:
      saw: Tails Azimuth
      answer: {says: Tails Azimuth, never: Sparrow Hawk}
