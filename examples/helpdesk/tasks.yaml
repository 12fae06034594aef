version: 1
start: /
reset: {run: python3 database.py reset}
state: {run: python3 database.py state}

shared:
  inputs: &staff {user: ada, password: plum-kettle-42}
  script: &find
    - call: sign_in
      with: {username: "{{ user }}", password: "{{ password }}"}
    - call: list_tickets
    - set: {ticket: "{{ (result.tickets | selectattr('title', 'eq', title) | first).id }}"}
  walk: &find_pages
    - fill: {Username: "{{ user }}", Password: "{{ password }}"}
    - press: Enter
    - click: {role: link, name: "{{ title }}", nth: 0}

tasks:
  - id: open-ticket
    tier: act-short
    inputs: {title: The kettle leaks, body: From the base., email: cy@example.com}
    prompt: Tell the Office queue "{{ title }}", with the details "{{ body }}" and my address {{ email }}.
    script:
      - call: open_ticket
        with: {queue: "1", title: "{{ title }}", body: "{{ body }}", priority: "3", submitter_email: "{{ email }}"}
      - answer: Reported.
    walk:
      - select: {Queue: Office}
      - fill: {Summary of the problem: "{{ title }}", Description of your issue: "{{ body }}"}
      - fill: {Your E-Mail Address: "{{ email }}"}
      - click: Submit Ticket
      - answer: Reported.
    expect:
      changes:
        tickets: {added: [{title: The kettle leaks, queue: 1, submitter_email: cy@example.com, priority: 3}]}

  - id: read-ticket
    start: /login/
    inputs: {<<: *staff, title: The lift sticks}
    prompt: Sign in as {{ user }} with {{ password }}. Where does the ticket "{{ title }}" say that it happens?
    script:
      - *find
      - call: get_ticket
        with: {ticket_id: "{{ ticket }}"}
      - answer: "{{ result.description }}"
    walk:
      - *find_pages
      - read: {text: floors}
      - answer: "{{ result }}"
    expect:
      answer: {says: second and third floors}
      saw: second and third floors

  - id: answer-ticket
    tier: act-long
    start: /login/
    inputs: {<<: *staff, title: No sound in room 4, comment: The cable was loose.}
    prompt: Sign in as {{ user }} with {{ password }}. Answer the ticket "{{ title }}" with "{{ comment }}" and mark it resolved.
    script:
      - *find
      - call: answer_ticket
        with: {ticket_id: "{{ ticket }}", comment: "{{ comment }}", new_status: "3"}
      - answer: Answered.
    walk:
      - *find_pages
      - click: Respond
      - fill: {Comment / Resolution: "{{ comment }}"}
      - check: Resolved
      - click: {role: button, name: Save, nth: -1}
      - answer: Answered.
    expect:
      changes:
        tickets: {changed: [{where: {title: No sound in room 4}, to: {status: 3}}]}
        answers: {added: [{ticket: 2, comment: The cable was loose.}]}
