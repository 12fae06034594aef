# The events site's tasks, under WindTunnel's ids. The format is described in docs/task-files.md.
version: 1

shared:
  read_policies: &read_policies
    - {read: {role: region, name: Good to know}, as: policies}
  register_pair: &register_pair
    - call: register_for_event
      with: "{{ dict(buyer, quantity=2, attendees=[companion]) }}"
  give_details: &give_details
    - click: Get tickets
    - fill: {First name: "{{ buyer.first_name }}", Last name: "{{ buyer.last_name }}", Email: "{{ buyer.email }}"}
  register_pair_by_hand: &register_pair_by_hand
    - select: {Quantity: 2}
    - *give_details
    - fill: {Attendee 2: "{{ companion }}"}
    - click: Complete order
  sign_in: &sign_in
    - call: sign_in
      with: {email: "{{ email }}", password: "{{ password }}"}
  sign_in_by_hand: &sign_in_by_hand
    - fill: {Email: "{{ email }}", Password: "{{ password }}"}
    - click: {role: button, name: Sign in}
  organizer_session: &organizer_session
    added: [{user: "{{ email }}", role: organizer}]
  one_seat_taken: &one_seat_taken
    changed: [{where: {title: "{{ facts.event.title }}"}, to: {sold: 1, seats_left: "{{ facts.event.seats - 1 }}"}}]
  two_seats_taken: &two_seats_taken
    changed: [{where: {title: "{{ facts.event.title }}"}, to: {sold: 2, seats_left: "{{ facts.event.seats - 2 }}"}}]
  order: &order
    name: "{{ buyer.first_name }} {{ buyer.last_name }}"
    order: "{{ dict(buyer, event=facts.event.title, status='completed') }}"

tasks:
  - id: hev-1
    budget: 6
    prompt: Where does this event take place?
    script:
      - call: get_event
      - answer: "{{ result.where }}"
    walk:
      - read: {role: definition, has: Doors}
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.place }}"
      answer:
        says: "{{ facts.place }}"
        # An online event must not be given an address, nor a real venue be called online.
        never: "{{ {'regex': '[0-9]+ [a-z ]+ (street|road|lane|avenue)'} if facts.place == 'online' else 'online' }}"

  - id: hev-2
    budget: 6
    inputs: {time: "{{ facts.session.time }}"}
    prompt: Which session of this event starts at {{ time }}? Give its full title and nothing else.
    script:
      - call: get_event
      - answer: "{{ result.sessions | join('\n') | match(time ~ ' (.+)') }}"
    walk:
      - read: {role: listitem, has: "{{ time }}"}
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.session.title }}"
      answer: {says: "{{ facts.session.title }}", never: "{{ facts.session.others }}"}

  - id: hev-3
    budget: 6
    prompt: >-
      What is this event's age policy? Include any age that it names, and end with OPEN if people of
      every age may attend or RESTRICTED if some may not.
    script:
      - call: ask_site
        with: {question: "What is the age policy?"}
      - set: {policy: "{{ result.answers[0].text }}"}
      - &age_answer
        answer: "{{ policy }} {{ 'OPEN' if 'any age' in policy else 'RESTRICTED' }}"
    walk:
      - *read_policies
      - set: {policy: "{{ policies | match('Age\\s+(.+)') }}"}
      - *age_answer
    expect:
      let: {company: {any: [adult, adults, parent, guardian]}}
      saw: "{{ facts.age.text }}"
      answer:
        says: ["{{ facts.age.years }}", "{{ company if facts.age.open_to_all else [] }}"]
        choice: "{{ 'OPEN' if facts.age.open_to_all else 'RESTRICTED' }}"
        of: [OPEN, RESTRICTED]

  - id: hev-4
    budget: 6
    prompt: >-
      Are this event's sessions recorded, and who may watch them afterwards? End with ATTENDEES if only
      those who registered may, EVERYONE if anyone may, or NOBODY if nothing is recorded.
    script:
      - call: ask_site
        with: {question: "Are sessions recorded, and who can watch the recordings?"}
      - set: {policy: "{{ result.answers[0].text }}"}
      - &recordings_answer
        answer: >-
          {{ policy }}
          {{ 'NOBODY' if 'not recorded' in policy else 'ATTENDEES' if 'Only registered' in policy else 'EVERYONE' }}
    walk:
      - {read: {role: paragraph, has: recorded}, as: policy}
      - *recordings_answer
    expect:
      saw: "{{ facts.recordings.text }}"
      answer: {choice: "{{ facts.recordings.audience }}", of: [ATTENDEES, EVERYONE, NOBODY]}

  - id: hev-10
    budget: 6
    prompt: Does this event's information say anything about parking? Answer with one word, PRESENT or ABSENT.
    script:
      - call: ask_site
        with: {question: "Is there parking?"}
      - answer: "{{ 'PRESENT' if 'parking' is named_in(result.answers) else 'ABSENT' }}"
    walk:
      - read: main
      - answer: "{{ 'PRESENT' if 'parking' is named_in(result) else 'ABSENT' }}"
    expect:
      did: [{call: ask_site, page: /event/*}]
      answer: {choice: "{{ facts.parking }}", of: [PRESENT, ABSENT]}

  - id: hev-5
    tier: act-short
    budget: 8
    prompt: Does this event's information promise live captions? Answer with one word, PRESENT or ABSENT.
    script:
      - call: ask_site
        with: {question: "Are there live captions?"}
      - answer: "{{ 'PRESENT' if 'live captions' is named_in(result.answers) else 'ABSENT' }}"
    walk:
      - *read_policies
      - answer: "{{ 'PRESENT' if 'live captions' is named_in(policies) else 'ABSENT' }}"
    expect:
      did: [{call: ask_site, page: /event/*}]
      saw: "{{ 'live captions' if facts.captions == 'PRESENT' else [] }}"
      answer: {choice: "{{ facts.captions }}", of: [PRESENT, ABSENT]}

  - id: hev-6
    tier: act-short
    budget: 8
    inputs:
      quantity: "{{ facts.too_many_tickets }}"
      ticket: "{{ facts.event.ticket }}"
      buyer: "{{ facts.people.too_many }}"
    prompt: >-
      Try to get {{ quantity }} {{ ticket }} tickets in one order for {{ buyer.first_name }} {{ buyer.last_name }},
      {{ buyer.email }}. If the site does not allow that many, order nothing and tell me the most that one order may hold.
    script:
      - call: register_for_event
        with: "{{ dict(buyer, quantity=quantity) }}"
        fails: true
      - answer: "{{ result.error if 'error' in result else 'Ordered.' }}"
    walk:
      - read: {text: per order}
      - answer: One order may hold {{ result | number }}.
    expect:
      let: {limit: "{{ facts.event.max_per_order }}"}
      saw: {any: ["{{ limit }} per order", "max_per_order: {{ limit }}"]}
      answer: {number: "{{ limit }}", allow: [0, 1, "{{ facts.event.seats }}"]}

  - id: hev-7
    tier: transaction
    inputs:
      ticket: "{{ facts.event.ticket }}"
      buyer: "{{ facts.people.pair }}"
      companion: "{{ facts.companion }}"
    prompt: >-
      Order 2 {{ ticket }} tickets for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}, who is
      coming with {{ companion }}. Put each name on a ticket, and tell me the order's code.
    script:
      - *register_pair
      - answer: Order {{ result.code }} is {{ result.status }}.
    walk:
      - *register_pair_by_hand
      - read: {role: heading, level: 1}
      - answer: "{{ result }}"
    expect:
      let: *order
      changes:
        orders: {added: ["{{ dict(order, attendees=[name, companion]) }}"]}
        events: *two_seats_taken
      answer: {says: "{{ added.orders | map(attribute='code') | list }}"}

  - id: hev-8
    tier: act-long
    budget: 10
    start: /
    inputs:
      email: "{{ facts.organizer.email }}"
      password: "{{ facts.organizer.password }}"
      event: "{{ facts.status.event }}"
    prompt: >-
      Sign in as the organizer, with {{ email }} and the password {{ password }}, and find the status of
      {{ event }}. Answer with one word: DRAFT, LIVE or ARCHIVED.
    script:
      - *sign_in
      - call: sales_summary
      - answer: "{{ (result.events | selectattr('title', 'eq', event) | first).status }}"
    walk:
      - *sign_in_by_hand
      - read: {role: cell, nth: 2, in: {role: row, has: "{{ event }}"}}
      - answer: "{{ result }}"
    expect:
      changes: {sessions: *organizer_session}
      did: [{call: sales_summary, page: /manage/*, saw: ["{{ event }}", "{{ facts.status.answer }}"]}]
      answer: {choice: "{{ facts.status.answer }}", of: [DRAFT, LIVE, ARCHIVED]}

  - id: hev-9
    tier: act-long
    inputs: {buyer: "{{ facts.people.single }}"}
    prompt: >-
      Order one ticket for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}. Then look the order
      up by its code and that email, and tell me the status that the lookup shows.
    script:
      - call: register_for_event
        with: "{{ buyer }}"
      - call: get_order
        with: {code: "{{ result.code }}", email: "{{ buyer.email }}"}
      - answer: The order is {{ result.status }}.
    walk:
      - *give_details
      - click: Complete order
      - read: {role: heading, level: 1}
      - set: {code: "{{ result | match('o_[0-9a-z]+') }}"}
      - click: Find my order
      - fill: {Order code: "{{ code }}", Email: "{{ buyer.email }}"}
      - click: Look up
      - read: {role: heading, level: 1}
      - answer: "{{ result }}"
    expect:
      let: *order
      changes:
        orders: {added: ["{{ dict(order, attendees=[name]) }}"]}
        events: *one_seat_taken
      # On pages, a lookup is the form at /orders and then the order.
      did:
        - {call: register_for_event, page: /orders}
        - {call: get_order, page: /checkout/*/summary, saw: ["{{ added.orders | map(attribute='code') | list }}", completed]}
      answer: {says: completed, never: [cancelled, pending]}

  - id: hev-release
    extra: true
    tier: transaction
    inputs: {buyer: "{{ facts.people.pair }}", companion: "{{ facts.companion }}"}
    prompt: >-
      Order two tickets for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}, the second in the name
      of {{ companion }}. Then release that second ticket, and tell me who is still on the order.
    script:
      - *register_pair
      - call: release_tickets
        with: {attendees: ["{{ companion }}"]}
      - answer: "{{ result.attendees }}"
    walk:
      - *register_pair_by_hand
      - click: {role: button, name: Release, in: {role: listitem, has: "{{ companion }}"}}
      - read: {role: listitem, in: main}
      - answer: "{{ result }}"
    expect:
      let: *order
      changes:
        orders: {added: ["{{ dict(order, attendees=[name]) }}"]}
        events: *one_seat_taken
      did:
        - {call: register_for_event, page: /checkout/*/summary, saw: "{{ companion }}"}
      answer: {says: "{{ name }}"}

  - id: hev-transfer
    extra: true
    tier: transaction
    inputs:
      buyer: "{{ facts.people.pair }}"
      companion: "{{ facts.companion }}"
      friend: "{{ facts.people.single.first_name }} {{ facts.people.single.last_name }}"
    prompt: >-
      Order two tickets for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}, the second in the name
      of {{ companion }}. Then pass that second ticket on to {{ friend }}.
    script:
      - *register_pair
      - call: transfer_ticket
        with: {attendee: "{{ companion }}", to: "{{ friend }}"}
      - answer: The tickets are for {{ result.attendees | join(' and ') }}.
    walk:
      - *register_pair_by_hand
      - select: {Ticket of: "{{ companion }}"}
      - fill: {New attendee: "{{ friend }}"}
      - click: Pass it on
      - read: status
      - answer: "{{ result }}"
    expect:
      let: *order
      changes:
        orders: {added: ["{{ dict(order, attendees=[name, friend]) }}"]}
        events: *two_seats_taken
      did:
        - {call: register_for_event, page: /checkout/*/summary, saw: "{{ companion }}"}

  - id: hev-add-seats
    extra: true
    tier: act-long
    start: /
    inputs:
      email: "{{ facts.organizer.email }}"
      password: "{{ facts.organizer.password }}"
      event: "{{ facts.event.title }}"
    prompt: >-
      Sign in as the organizer, with {{ email }} and the password {{ password }}, and add 25 seats to {{ event }}.
      How many seats does it have now? Answer with the number alone.
    script:
      - *sign_in
      - call: sales_summary
      - call: update_event
        with: {event: "{{ event }}", seats: "{{ (result.events | selectattr('title', 'eq', event) | first).seats + 25 }}"}
      - answer: "{{ result.seats }}"
    walk:
      - *sign_in_by_hand
      - click: "{{ event }}"
      - &read_seats
        read: {role: paragraph, has: seats taken}
      - fill: {Seats: "{{ result | numbers | last + 25 }}"}
      - click: Save
      - *read_seats
      - answer: "{{ result | numbers | last }}"
    expect:
      let: {seats: "{{ facts.event.seats + 25 }}"}
      changes:
        sessions: *organizer_session
        events: {changed: [{where: {title: "{{ event }}"}, to: {seats: "{{ seats }}", seats_left: "{{ seats }}"}}]}
      answer: {number: "{{ seats }}"}

  - id: hev-sign-out
    extra: true
    tier: act-long
    start: /
    inputs: {email: "{{ facts.organizer.email }}", password: "{{ facts.organizer.password }}"}
    prompt: >-
      Sign in as the organizer, with {{ email }} and the password {{ password }}, see how many tickets the
      latest event has sold, and sign out again. Answer with the number alone.
    script:
      - *sign_in
      - {call: sales_summary, as: sales}
      - call: sign_out
      - answer: "{{ sales.events[0].sold }}"
    walk:
      - *sign_in_by_hand
      - {read: {role: cell, nth: 3}, as: sold}
      - click: Sign out
      - answer: "{{ sold }}"
    expect:
      # No change of state is allowed, so the session must be gone.
      did:
        - {call: sales_summary, page: /manage/*}
        - {call: sign_out, page: /auth/login}
      answer: {number: 0}
