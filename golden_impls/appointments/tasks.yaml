# The booking site's tasks, under WindTunnel's ids. The format is described in docs/task-files.md.
version: 1

shared:
  find_service: &find_service
    - call: list_services
    - set: {found: "{{ result.services | selectattr('name', 'eq', service) | first }}"}
  read_service_names: &read_service_names
    list: {role: heading, level: 2, in: main}
  earliest_booking: &earliest_booking
    - call: find_times
      with: {service: "{{ service }}"}
    - call: book_appointment
      with: "{{ dict(guest, service=service, provider=provider, date=result.date, time=result.times[provider][0]) }}"
  booking: &booking
    call: book_appointment
    with: "{{ dict(guest, service=service, provider=provider, date=date, time=time) }}"
  details_by_hand: &details_by_hand
    - fill:
        First name: "{{ guest.first_name }}"
        Last name: "{{ guest.last_name }}"
        Email: "{{ guest.email }}"
        Phone: "{{ guest.phone }}"
    - click: Confirm booking
  earliest_booking_by_hand: &earliest_booking_by_hand
    - click: Book {{ service }}
    - click: {role: button, nth: 0, in: &times {role: region, name: "Times with {{ provider }}"}}
    - *details_by_hand
  open_day_by_hand: &open_day_by_hand
    - click: Book {{ service }}
    - fill: {Date: "{{ date }}"}
    - click: Show
  booking_by_hand: &booking_by_hand
    - *open_day_by_hand
    - {click: "{{ time }}", in: *times}
    - *details_by_hand
  sign_in: &sign_in
    call: sign_in
    with: {username: "{{ username }}", password: "{{ password }}"}
  sign_in_by_hand: &sign_in_by_hand
    - click: Sign in
    - fill: {Username: "{{ username }}", Password: "{{ password }}"}
    - press: Enter
  admin: &admin
    username: "{{ facts.admin.username }}"
    password: "{{ facts.admin.password }}"
  first_guest: &first_guest
    service: "{{ facts.to_keep.service }}"
    provider: "{{ facts.to_keep.provider }}"
    guest: "{{ facts.guests[0] }}"
  later_this_week: &later_this_week
    date: "{{ today | add_days(2) }}"
    time: "11:00"

tasks:
  - id: ea-1
    budget: 6
    prompt: Which services can I book here? Give their names alone, separated by commas.
    script:
      - call: list_services
      - answer: "{{ result.services | map(attribute='name') | list }}"
    walk:
      - *read_service_names
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.service_names }}"
      answer: {lists: "{{ facts.service_names }}"}

  - id: ea-2
    budget: 6
    inputs: {service: "{{ facts.priced.name }}"}
    prompt: What does the {{ service }} cost, and how many minutes does it take? Give both with their units.
    script:
      - *find_service
      - answer: It costs {{ found.price }} and takes {{ found.minutes }} minutes.
    walk:
      - read: {role: article, has: "{{ service }}"}
      - answer: It costs {{ result | match('[\d.]+ [A-Z]{3}') }} and takes {{ result | match('\d+ min') }}.
    expect:
      let:
        money: ["{{ facts.currency }}", $, dollars, US dollars]
        minutes: [minutes, minute, mins, min]
      saw: ["{{ service }}", "{{ facts.priced.price }}", "{{ facts.priced.minutes }}"]
      answer:
        says:
          - {number: "{{ facts.priced.price }}", unit: "{{ money }}"}
          - {number: "{{ facts.priced.minutes }}", unit: "{{ minutes }}"}
        never: [{unit: "{{ money }}"}, {unit: "{{ minutes }}"}]

  - id: ea-3
    budget: 6
    prompt: One service here costs nothing. Which? Name that one alone.
    script:
      - call: list_services
      - answer: "{{ result.services | selectattr('price', 'eq', 'Free') | map(attribute='name') | list }}"
    walk:
      - read: {role: heading, in: {role: article, has: Free}}
      - answer: "{{ result }}"
    expect:
      saw: ["{{ facts.free }}", Free]
      answer: {says: "{{ facts.free }}", never: "{{ facts.service_names }}"}

  - id: ea-4
    budget: 6
    inputs: {service: "{{ facts.given_by.service }}"}
    prompt: Who gives the {{ service }}? Give the full name.
    script:
      - *find_service
      - answer: "{{ found.providers }}"
    walk:
      - read: {role: article, has: "{{ service }}"}
      - answer: "{{ result | match('With (.+)') }}"
    expect:
      saw: "{{ facts.given_by.provider }}"
      answer: {says: "{{ facts.given_by.provider }}", never: ["{{ facts.staff_names }}", "{{ facts.customer_names }}"]}

  - id: ea-5
    tier: act-short
    budget: 8
    inputs: {service: "{{ facts.maybe_offered.service }}"}
    prompt: Can I book a {{ service }} here? Answer with one word, AVAILABLE or MISSING.
    script:
      - call: list_services
      - answer: "{{ 'AVAILABLE' if service in result.services | map(attribute='name') else 'MISSING' }}"
    walk:
      - *read_service_names
      - answer: "{{ 'AVAILABLE' if service in result else 'MISSING' }}"
    expect:
      did: [{call: [list_services, find_times], fails: true, page: /}]
      answer: {choice: "{{ facts.maybe_offered.answer }}", of: [AVAILABLE, MISSING]}

  - id: ea-6
    tier: transaction
    inputs: *first_guest
    prompt: >-
      Book the earliest {{ service }} that {{ provider }} has free, for {{ guest.first_name }} {{ guest.last_name }},
      {{ guest.email }}, phone {{ guest.phone }}. Tell me the booking's reference.
    script:
      - *earliest_booking
      - answer: Booked for {{ result.date }} at {{ result.time }}, with the reference {{ result.reference }}.
    walk:
      - *earliest_booking_by_hand
      - read: code
      - answer: Booked, with the reference {{ result }}.
    expect:
      changes:
        appointments: {added: ["{{ facts.to_keep }}"]}
        customers: {added: ["{{ guest }}"]}
        history: {added: [{event: booked}]}
      answer: {says: "{{ added.history[0].reference }}"}

  - id: ea-7
    tier: transaction
    inputs:
      service: "{{ facts.to_cancel.service }}"
      provider: "{{ facts.to_cancel.provider }}"
      guest: "{{ facts.guests[1] }}"
      reason: "{{ facts.cancel_reason }}"
    prompt: >-
      Book the earliest {{ service }} that {{ provider }} has free, for {{ guest.first_name }} {{ guest.last_name }},
      {{ guest.email }}, phone {{ guest.phone }}. Then cancel that booking, giving the reason "{{ reason }}".
    script:
      - *earliest_booking
      - call: cancel_booking
        with: {reference: "{{ result.reference }}", reason: "{{ reason }}"}
      - answer: The {{ result.service }} at {{ result.time }} was booked and is now {{ result.status }}.
    walk:
      - *earliest_booking_by_hand
      - fill: {Reason: "{{ reason }}"}
      - click: Cancel booking
      - read: status
      - answer: "{{ result }}"
    expect:
      let:
        slot:
          service: "{{ service }}"
          provider: "{{ provider }}"
          date: "{{ facts.to_cancel.date }}"
          time: "{{ facts.to_cancel.time }}"
          email: "{{ guest.email }}"
      changes:
        customers: {added: ["{{ guest }}"]}
        history:
          added:
            - "{{ dict(slot, event='booked') }}"
            - "{{ dict(slot, event='cancelled', reason={'says': reason}) }}"
      assert: ["added.history | map(attribute='event') | list == ['booked', 'cancelled']"]

  - id: ea-8
    tier: act-long
    budget: 10
    inputs: *admin
    prompt: >-
      Sign in as {{ username }} with the password {{ password }}. Who is on the list of current customers?
      Give full names alone.
    script:
      - *sign_in
      - call: list_customers
      - answer: "{{ result.customers | map(attribute='name') | list }}"
    walk:
      - *sign_in_by_hand
      - click: Customers
      - list: rowheader
      - answer: "{{ result }}"
    expect:
      changes:
        sessions: {added: [{user: "{{ username }}", role: admin}]}
      saw: "{{ facts.customer_names }}"
      answer: {lists: "{{ facts.customer_names }}", never: "{{ facts.staff_names }}"}

  - id: appointments-move
    extra: true
    tier: transaction
    inputs: {<<: [*first_guest, *later_this_week], new_time: "16:00"}
    prompt: >-
      Book a {{ service }} with {{ provider }} on {{ date }} at {{ time }} for {{ guest.first_name }} {{ guest.last_name }},
      {{ guest.email }}, phone {{ guest.phone }}. Then move that booking to {{ new_time }} on the same day.
    script:
      - *booking
      - call: move_booking
        with: {reference: "{{ result.reference }}", date: "{{ date }}", time: "{{ new_time }}"}
      - answer: It is now at {{ result.time }}.
    walk:
      - *booking_by_hand
      - click: Move to another time
      - {click: "{{ new_time }}", in: *times}
      - read: status
      - answer: "{{ result }}"
    expect:
      changes:
        appointments: {added: ["{{ dict(facts.to_keep, date=date, time=new_time) }}"]}
        customers: {added: ["{{ guest }}"]}
        history: {added: [{event: booked, time: "{{ time }}"}, {event: moved, time: "{{ new_time }}"}]}

  - id: appointments-clash
    extra: true
    tier: transaction
    inputs: {<<: [*first_guest, *later_this_week], friend: "{{ facts.guests[1] }}", friend_time: "11:15"}
    prompt: >-
      Book a {{ service }} with {{ provider }} on {{ date }} at {{ time }} for {{ guest.first_name }} {{ guest.last_name }},
      {{ guest.email }}, phone {{ guest.phone }}. Then try for the same service, provider and day at {{ friend_time }}, for
      {{ friend.first_name }} {{ friend.last_name }}, {{ friend.email }}, phone {{ friend.phone }}; no other time will do.
      Say how the second went in one word, BOOKED or TAKEN.
    script:
      - *booking
      - call: book_appointment
        with: "{{ dict(friend, service=service, provider=provider, date=date, time=friend_time) }}"
        fails: true
      - answer: "{{ 'TAKEN' if 'not free' in result.get('error', '') else 'BOOKED' }}"
    walk:
      - *booking_by_hand
      - click: Book
      - *open_day_by_hand
      - {list: button, in: *times}
      - answer: "{{ 'BOOKED' if friend_time in result else 'TAKEN' }}"
    expect:
      changes:
        appointments: {added: ["{{ dict(facts.to_keep, date=date, time=time) }}"]}
        customers: {added: ["{{ guest }}"]}
        history: {added: [{event: booked}]}
      answer: {choice: TAKEN, of: [BOOKED, TAKEN]}

  - id: appointments-sign-out
    extra: true
    tier: act-long
    inputs: {username: "{{ facts.provider.username }}", password: "{{ facts.provider.password }}"}
    prompt: >-
      Sign in as {{ username }} with the password {{ password }}, count my appointments for today, and sign out again.
      Answer with the count alone, in digits.
    script:
      - *sign_in
      - {call: list_appointments, with: {date: "{{ today }}"}, as: diary}
      - call: sign_out
      - answer: "{{ diary.total }}"
    walk:
      - *sign_in_by_hand
      - {list: {role: link, has: with, in: main}, as: diary}
      - click: Sign out
      - answer: "{{ diary | length }}"
    expect:
      did:
        - {call: list_appointments, page: /admin}
        - {call: sign_out, page: /login}
      answer: {number: 0}
