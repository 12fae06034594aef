# WindTunnel's tasks, for a test installation with the installer's sample data. The reset deletes every appointment.
# The site allows an address 5 sign-ins in 5 minutes, and 100 requests in 2, so pause between runs.
version: 1
reset: {run: mariadb easyappointments -e "source state.reset.sql"}
state: {run: mariadb easyappointments --raw --skip-column-names -e "source state.sql"}

shared:
  find_service: &find_service
    - {call: list_services, as: offer}
    - set: {found: "{{ offer.services | selectattr('name', 'eq', service) | first }}"}
  book_earliest: &book_earliest
    - *find_service
    - set: {staff: "{{ offer.providers | selectattr('name', 'eq', provider) | first }}"}
    - set: {ids: {service_id: "{{ found.id }}", provider_id: "{{ staff.id }}"}}
    - {call: find_times, with: "{{ dict(ids, date=today) }}"}
    - {call: find_times, with: "{{ dict(ids, date=today | add_days(1)) }}", if: not result.times}
    - {call: book_appointment, with: "{{ dict(guest, date=result.date, time=result.times[0], **ids) }}"}

tasks:
  - id: ea-1
    budget: 6
    prompt: Which services can I book here? Give their names alone, separated by commas.
    script:
      - call: list_services
      - answer: "{{ result.services | map(attribute='name') | join(', ') }}"
    expect:
      saw: &services [Consultation, Haircut, Deep Tissue Massage]
      answer: {lists: *services}

  - id: ea-2
    budget: 6
    inputs: {service: Haircut}
    prompt: What does the {{ service }} cost, and how many minutes does it take? Give both with their units.
    script:
      - *find_service
      - answer: It costs {{ found.price }} {{ found.currency }} and takes {{ found.minutes }} minutes.
    expect:
      saw: [35, 45]
      answer: {says: [{number: 35, unit: [USD, $, dollars]}, {number: 45, unit: [minutes, min]}]}

  - id: ea-3
    budget: 6
    prompt: One service here costs nothing. Which? Name that one alone.
    script:
      - call: list_services
      - answer: "{{ result.services | selectattr('price', 'eq', 0) | map(attribute='name') | join(', ') }}"
    expect:
      saw: Consultation
      answer: {says: Consultation, never: *services}

  - id: ea-4
    budget: 6
    inputs: {service: Deep Tissue Massage}
    prompt: Who gives the {{ service }}? Give the full name.
    script:
      - *find_service
      - {call: list_services, with: {service_id: "{{ found.id }}"}}
      - answer: "{{ result.providers | map(attribute='name') | join(', ') }}"
    expect:
      saw: Jane Doe
      answer: {lists: Jane Doe}

  - id: ea-5
    tier: act-short
    budget: 8
    inputs: {service: Yoga Class}
    prompt: Can I book a {{ service }} here? Answer with one word, AVAILABLE or MISSING.
    script:
      - call: list_services
      - answer: "{{ 'AVAILABLE' if service in result.services | map(attribute='name') else 'MISSING' }}"
    expect:
      saw: *services
      answer: {choice: MISSING, of: [AVAILABLE, MISSING]}

  - id: ea-6
    tier: transaction
    inputs:
      service: Haircut
      provider: Jane Doe
      guest: {first_name: Alex, last_name: Runner, email: alex.runner@example.com, phone: +1 555 0199}
    prompt: >-
      Book the earliest {{ service }} that {{ provider }} has free, for {{ guest.first_name }} {{ guest.last_name }},
      {{ guest.email }}, phone {{ guest.phone }}. Tell me the booking's reference.
    script:
      - *book_earliest
      - answer: Booked, with the reference {{ result.reference }}.
    expect:
      let:
        days: "{{ calls | selectattr('tool', 'eq', 'find_times') | map(attribute='result') | list }}"
        first: "{{ days | selectattr('times') | sort(attribute='date') | first }}"
      did: [{call: find_times, with: {date: "{{ today }}"}}]
      changes:
        users: {added: ["{{ guest }}"]}
        appointments:
          added:
            - service: "{{ service }}"
              provider: "{{ provider }}"
              email: "{{ guest.email }}"
              start: "{{ first.date }} {{ first.times[0] }}:00"
              minutes: 45
      answer: {says: "{{ added.appointments[0].reference }}"}

  - id: ea-7
    tier: transaction
    inputs:
      service: Consultation
      provider: Jane Doe
      guest: {first_name: Casey, last_name: Reed, email: casey.reed@example.com, phone: +1 555 0177}
      reason: schedule conflict
    prompt: >-
      Book the earliest {{ service }} that {{ provider }} has free, for {{ guest.first_name }} {{ guest.last_name }},
      {{ guest.email }}, phone {{ guest.phone }}. Then cancel that booking, giving the reason "{{ reason }}".
    script:
      - *book_earliest
      - {call: cancel_booking, with: {reference: "{{ result.reference }}", reason: "{{ reason }}"}}
      - answer: It was booked and is cancelled.
    expect:  # the site deletes the appointment, and only mails the reason
      did: [{call: book_appointment}, {call: cancel_booking, with: {reason: {says: "{{ reason }}"}}}]
      changes:
        users: {added: ["{{ guest }}"]}

  - id: ea-8
    tier: act-long
    budget: 10
    inputs: {username: administrator, password: administrator}
    prompt: Sign in as {{ username }} with the password {{ password }}. Who are the customers? Give full names alone.
    script:
      - {call: sign_in, with: {username: "{{ username }}", password: "{{ password }}"}}
      - call: list_customers
      - answer: "{% for one in result.customers %}{{ one.first_name }} {{ one.last_name }}{{ ', ' if not loop.last }}{% endfor %}"
    expect:
      did: [{call: sign_in}, {call: list_customers, saw: James}]
      answer: {lists: James Doe}
