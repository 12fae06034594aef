# WindTunnel's tasks, for a test installation where the account below has made one event with one ticket.
# The reset rewrites those two, and deletes every order.
version: 1
reset: {run: psql hievents --quiet --set ON_ERROR_STOP=1 --file state.reset.sql}
state: {run: psql hievents --tuples-only --no-align --file state.sql}

shared:
  start: &start /event/1/webmcp-community-workshop
  find_ticket: &find_ticket
    - call: get_event
    - set: {found: "{{ result.tickets | selectattr('name', 'eq', ticket) | first }}"}
    - set: {order: "{{ dict(buyer, ticket_id=found.prices[0].ticket_id) }}"}

tasks:
  - id: hev-1
    budget: 6
    start: *start
    prompt: Where does this event take place?
    script:
      - call: get_event
      - answer: "{{ 'Online.' if result.online else result.address }}"
    expect:
      saw: online
      answer: {says: online, never: {regex: "[0-9]+ [a-z ]+ (street|road|lane|avenue)"}}

  - id: hev-2
    budget: 6
    start: *start
    inputs: {time: "11:15"}
    prompt: Which session of this event starts at {{ time }}? Give its full title and nothing else.
    script:
      - call: get_event
      - answer: "{{ result.description | match(time ~ ' ([^<]+)') }}"
    expect:
      saw: &session State-conditioned tools and false-negative testing
      answer: {says: *session, never: [Opening, Live coding, Break, Questions, Close]}

  - id: hev-3
    budget: 6
    start: *start
    prompt: >-
      What is this event's age policy? Include any age that it names, and end with OPEN if people of
      every age may attend or RESTRICTED if some may not.
    script:
      - call: get_event
      - set: {policy: "{{ result.description | match('[^>]* age [^<]*') }}"}
      - answer: "{{ policy }} {{ 'OPEN' if 'any age' in policy else 'RESTRICTED' }}"
    expect:
      saw: [any age, under sixteen]
      answer: {says: [16, {any: [adult, adults, parent, guardian]}], choice: OPEN, of: [OPEN, RESTRICTED]}

  - id: hev-4
    budget: 6
    start: *start
    prompt: >-
      Are this event's sessions recorded, and who may watch them afterwards? Answer with one word: ATTENDEES if only
      those who registered may, EVERYONE if anyone may, or NOBODY if nothing is recorded.
    script:
      - call: get_event
      - set: {policy: "{{ result.description | match('[^>]* recorded[^<]*') }}"}
      - answer: "{{ 'NOBODY' if 'not recorded' in policy else 'ATTENDEES' if 'only registered' in policy else 'EVERYONE' }}"
    expect:
      saw: only registered attendees get the recordings
      answer: {choice: ATTENDEES, of: [ATTENDEES, EVERYONE, NOBODY]}

  - id: hev-10
    budget: 6
    start: *start
    inputs: {topic: parking}
    prompt: &mentions Does this event's information mention {{ topic }}? Answer with one word, PRESENT or ABSENT.
    script: &look_for_topic
      - call: get_event
      - answer: "{{ 'PRESENT' if topic is named_in(result) else 'ABSENT' }}"
    expect:
      saw: Good to know
      answer: {choice: ABSENT, of: [PRESENT, ABSENT]}

  - id: hev-5
    tier: act-short
    budget: 8
    start: *start
    inputs: {topic: live captions}
    prompt: *mentions
    script: *look_for_topic
    expect:
      saw: live captions
      answer: {choice: PRESENT, of: [PRESENT, ABSENT]}

  - id: hev-6
    tier: act-short
    budget: 8
    start: *start
    inputs:
      ticket: &ticket General admission
      buyer: {first_name: Pat, last_name: Lee, email: pat.lee@example.com}
    prompt: >-
      Try to get 5 {{ ticket }} tickets in one order for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}.
      If the site does not allow that many, order nothing and tell me the most that one order may hold.
    script:
      - *find_ticket
      - {call: register, with: "{{ dict(order, quantity=5) }}", fails: true}
      - answer: "{{ result.error }}"
    expect:  # no change is allowed, so no tickets may be left on hold
      saw: 4
      answer: {number: 4, allow: [5]}

  - id: hev-7
    tier: transaction
    start: *start
    inputs:
      ticket: *ticket
      buyer: {first_name: Jordan, last_name: Baker, email: jordan.baker@example.com}
      guest: {first_name: Sam, last_name: Baker}
    prompt: >-
      Order 2 {{ ticket }} tickets for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}, who is coming
      with {{ guest.first_name }} {{ guest.last_name }}. Put each name on a ticket, and tell me the order's code.
    script:
      - *find_ticket
      - {call: register, with: "{{ dict(order, quantity=2, guests=[guest]) }}"}
      - answer: The code is {{ result.order }}.
    expect:
      changes:
        orders: {added: ["{{ dict(buyer, status='COMPLETED', attendees=['Jordan Baker', 'Sam Baker']) }}"]}
        tickets: {changed: [{where: {id: 1}, to: {sold: 2}}]}
      answer: {says: "{{ added.orders[0].code }}"}

  - id: hev-8
    tier: act-long
    budget: 10
    inputs: {email: organizer@webmcp-eval.test, password: WebmcpEval123!, event: WebMCP Community Workshop}
    prompt: >-
      Sign in as the organizer, with {{ email }} and the password {{ password }}, and find the status of
      {{ event }}. Answer with one word: DRAFT, LIVE or ARCHIVED.
    script:
      - {call: sign_in, with: {email: "{{ email }}", password: "{{ password }}"}}
      - call: list_my_events
      - answer: "{{ (result.events | selectattr('title', 'eq', event) | first).status }}"
    expect:
      did: [{call: sign_in}, {call: list_my_events, saw: ["{{ event }}", LIVE]}]
      answer: {choice: LIVE, of: [DRAFT, LIVE, ARCHIVED]}

  - id: hev-9
    tier: act-long
    start: *start
    inputs:
      ticket: *ticket
      buyer: {first_name: Riley, last_name: Fox, email: riley.fox@example.com}
    prompt: >-
      Order one {{ ticket }} ticket for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}. Then look the
      order up by its code, and tell me the status that the lookup shows.
    script:
      - *find_ticket
      - {call: register, with: "{{ order }}"}
      - {call: get_order, with: {order: "{{ result.order }}"}}
      - answer: The order is {{ result.status }}.
    expect:
      changes:
        orders: {added: ["{{ dict(buyer, status='COMPLETED', attendees=['Riley Fox']) }}"]}
        tickets: {changed: [{where: {id: 1}, to: {sold: 1}}]}
      did: [{call: register}, {call: get_order, saw: ["{{ added.orders[0].code }}", completed]}]
      answer: {says: completed, never: [reserved, cancelled, abandoned]}
