version: 1
start: /
reset: {run: php blog.php reset}
state: {run: php blog.php state}

shared:
  inputs: &account {user: mira, password: quince-ladder-58}
  script: &sign_in {call: sign_in, with: {user: "{{ user }}", password: "{{ password }}"}}
  find: &find
    - {call: search_posts, with: {query: "{{ topic }}"}}
    - set: {post: "{{ result.posts[0].id }}"}

tasks:
  - id: search
    inputs: {topic: cargo}
    prompt: To how many bar should the {{ topic }} bikes be pumped?
    script:
      - *find
      - {call: read_post, with: {id: "{{ post }}"}}
      - answer: "{{ result.html | number }}"
    expect:
      answer: {number: 4}
      saw: 4 bar

  - id: comment
    tier: act-short
    inputs: {topic: hours, text: Is it open in winter?, name: Ben, email: ben@example.com}
    prompt: As {{ name }} ({{ email }}), comment "{{ text }}" on the post about {{ topic }}.
    script:
      - *find
      - {call: add_comment, with: {id: "{{ post }}", text: "{{ text }}", name: "{{ name }}", email: "{{ email }}"}}
      - answer: Sent.
    expect:
      changes:
        comments: {added: [{post: "21", author: "{{ name }}", text: "{{ text }}"}]}

  - id: rename
    tier: act-long
    inputs: {<<: *account, topic: tyres, title: Tyre pressure}
    prompt: Sign in as {{ user }} with {{ password }}. Change the title of the post about {{ topic }} to "{{ title }}".
    script:
      - *sign_in
      - *find
      - {call: read_source, with: {id: "{{ post }}"}}
      - {call: edit_post, with: {id: "{{ post }}", title: "{{ title }}", version: "{{ result.version }}"}}
      - answer: Changed.
    expect:
      changes:
        posts: {changed: [{where: {id: "22"}, to: {title: "{{ title }}"}}]}
