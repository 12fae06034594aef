version: 1
start: /admin/login
reset: {run: python3 ../database.py reset}
state: {run: python3 ../database.py state}

shared:
  inputs: &account {user: ada, password: plum-kettle-42}
  script: &sign_in
    call: sign_in
    with: {username: "{{ user }}", password: "{{ password }}"}
  walk: &open_books
    - fill: {Enter username: "{{ user }}", Password: "{{ password }}"}
    - click: {role: button, name: Login}
    - click: Books

tasks:
  - id: add-book
    tier: act-short
    inputs: {<<: *account, title: Knots, copies: 2}
    prompt: Sign in as {{ user }} with {{ password }}. Add {{ copies }} copies of the book {{ title }}.
    script:
      - *sign_in
      - call: add_book
        with: {title: "{{ title }}", copies: "{{ copies }}"}
      - answer: Added.
    walk:
      - *open_books
      - click: New Book
      - fill: {Title: "{{ title }}", Copies: "{{ copies }}"}
      - click: {role: button, name: Save}
      - answer: Added.
    expect:
      changes:
        books: {added: [{title: Knots, copies: 2}]}

  - id: edit-book
    tier: act-short
    inputs: {<<: *account, title: Tide Tables, copies: 4}
    prompt: Sign in as {{ user }} with {{ password }}. We now have {{ copies }} copies of {{ title }}. Record that.
    script:
      - *sign_in
      - call: list_books
        with: {search: "{{ title }}"}
      - call: edit_book
        with: {id: "{{ result.text | match('/edit/(\\d+)') }}", copies: "{{ copies }}"}
      - answer: Recorded.
    walk:
      - *open_books
      - click: {role: link, name: Edit, in: {role: row, has: "{{ title }}"}}
      - fill: {Copies: "{{ copies }}"}
      - click: {role: button, name: Save}
      - answer: Recorded.
    expect:
      changes:
        books: {changed: [{where: {title: Tide Tables}, to: {copies: 4}}]}
