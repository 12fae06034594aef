version: 1
start: /doku.php
reset: {run: python3 wiki.py reset}
state: {run: python3 wiki.py state}

tasks:
  - id: search
    inputs: {topic: cargo}
    prompt: To how many bar should the {{ topic }} bikes be pumped?
    script:
      - {call: search, with: {query: "{{ topic }}"}}
      - answer: "{{ result.pages[0].snippet | number }}"
    walk:
      - fill: {Search: "{{ topic }}"}
      - press: Enter
      - read: {text: Pump the}
      - answer: "{{ result | number }}"
    expect:
      answer: {number: 4}
      saw: 4 bar

  - id: read
    inputs: {name: hours}
    prompt: According to the page {{ name }}, on which day does the workshop open?
    script:
      - {call: read_page, with: {page: "{{ name }}"}}
      - answer: "{{ result.text | match('opens on (\\w+)') }}"
    walk:
      - click: "{{ name }}"
      - read: {text: opens on}
      - answer: "{{ result | match('opens on (\\w+)') }}"
    expect:
      answer: {says: Tuesday}
      saw: Tuesday

  - id: edit
    tier: act-short
    inputs: {user: mira, password: quince-ladder-58, name: hours, text: Closed until spring.}
    prompt: Sign in as {{ user }} with {{ password }}. Replace all of the page {{ name }} with "{{ text }}"
    script:
      - {call: sign_in, with: {user: "{{ user }}", password: "{{ password }}"}}
      - {call: get_version, with: {page: "{{ name }}"}}
      - call: edit_page
        with: {page: "{{ name }}", text: "{{ text }}", version: "{{ result.version }}"}
      - answer: Changed.
    walk:
      - click: Log In
      - fill: {Username: "{{ user }}", Password: "{{ password }}"}
      - click: {role: button, name: Log In}
      - click: "{{ name }}"
      - click: Edit this page
      - fill: {wikitext: "{{ text }}"}
      - click: {role: button, name: Save}
      - answer: Changed.
    expect:
      changes:
        pages: {changed: [{where: {id: "{{ name }}"}, to: {text: "{{ text }}"}}]}
