# The CRM's tasks: WindTunnel's under their ids, then editing, deleting and signing out.
# The format is described in docs/task-files.md.
version: 1

shared:
  account: &account {email: "{{ facts.account.email }}", password: "{{ facts.account.password }}"}
  about_invoice: &about_invoice {<<: *account, number: "{{ facts.invoice.number }}"}
  session: &session {added: [{user: "{{ email }}"}]}
  sign_in: &sign_in
    - call: sign_in
      with: {email: "{{ email }}", password: "{{ password }}"}
  sign_in_by_hand: &sign_in_by_hand
    - fill: {Email: "{{ email }}", Password: "{{ password }}"}
    - click: {role: button, name: Sign in}
  get_invoice: &get_invoice
    - *sign_in
    - call: get_invoice
      with: {number: "{{ number }}"}
  open_invoice: &open_invoice
    - *sign_in_by_hand
    - click: {role: link, name: "{{ number }}/", nth: 0}
  search_clients: &search_clients
    - click: Clients
    - fill: {Search clients: "{{ client }}"}
    - press: Enter

tasks:
  - id: id-1
    tier: act-short
    budget: 8
    inputs: *about_invoice
    prompt: Sign in as {{ email }} with the password {{ password }}. Who is billed on invoice {{ number }}? Give the full name.
    script:
      - *get_invoice
      - answer: "{{ result.client }}"
    walk:
      - *open_invoice
      - read: {role: link, in: {role: region, name: Billed to}}
      - answer: "{{ result }}"
    expect:
      changes: {sessions: *session}
      saw: "{{ facts.client.name }}"
      answer: {says: "{{ facts.client.name }}", never: "{{ before.clients[:10] | map(attribute='name') | list }}"}

  - id: id-2
    tier: act-short
    budget: 8
    inputs: {<<: *account, label: "{{ facts.invoice.label }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}.
      What is the total of invoice {{ label }}? Answer with the amount alone.
    script:
      - set: {number: "{{ label.split('/')[0] | int }}"}
      - *get_invoice
      - answer: "{{ result.total }}"
    walk:
      - *sign_in_by_hand
      - click: "{{ label }}"
      - read: {role: row, has: Total}
      - answer: "{{ result }}"
    expect:
      changes: {sessions: *session}
      saw: "{{ facts.invoice.total }}"
      answer: {number: "{{ facts.invoice.total }}"}

  - id: id-3
    tier: act-short
    budget: 8
    inputs: *about_invoice
    prompt: Sign in as {{ email }} with the password {{ password }}. Name the item that invoice {{ number }} charges for.
    script:
      - *get_invoice
      - answer: "{{ result.items | map(attribute='name') | join(', ') }}"
    walk:
      - *open_invoice
      - read: {role: cell, nth: 0, in: {role: table, name: Items}}
      - answer: "{{ result }}"
    expect:
      changes: {sessions: *session}
      saw: "{{ facts.invoice.item }}"
      answer: {says: "{{ facts.invoice.item }}"}

  - id: id-4
    tier: act-short
    budget: 8
    inputs: {<<: *account, number: "{{ facts.payment_status.number }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. How far has invoice {{ number }} been settled?
      Answer with one word: UNPAID, PARTIALLY or PAID.
    script:
      - *get_invoice
      - answer: "{{ result.payment_status.split()[0] | upper }}"
    walk:
      - *open_invoice
      - read: {role: definition, nth: -1}
      - answer: "{{ result.split()[0] | upper }}"
    expect:
      changes: {sessions: *session}
      did: [{call: [get_invoice, list_invoices], page: [/, /invoice, /invoice/read/*], saw: "{{ number }}"}]
      answer: {choice: "{{ facts.payment_status.answer | upper }}", of: [UNPAID, PARTIALLY, PAID]}

  - id: id-5
    tier: act-short
    budget: 8
    inputs: {<<: *account, client: "{{ facts.client.name.split()[0] | lower }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}.
      Search the clients for "{{ client }}" and give me that client's email address.
    script:
      - *sign_in
      - call: find_clients
        with: {query: "{{ client }}"}
      - answer: "{{ result.clients[0].email }}"
    walk:
      - *sign_in_by_hand
      - *search_clients
      - read: {role: cell, has: "@"}
      - answer: "{{ result }}"
    expect:
      changes: {sessions: *session}
      saw: "{{ facts.client.email }}"
      answer: {says: "{{ facts.client.email }}", never: "{{ before.clients[:10] | map(attribute='email') | list }}"}

  - id: id-8
    tier: act-short
    budget: 8
    inputs: *account
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}.
      By the financial summary, how much has been invoiced this month? Answer with the amount alone.
    script:
      - *sign_in
      - call: get_summary
        with: {period: month}
      - answer: "{{ result.invoiced }}"
    walk:
      - *sign_in_by_hand
      - read: {role: listitem, has: Invoiced this month}
      - answer: "{{ result | number }}"
    expect:
      changes: {sessions: *session}
      did: [{call: get_summary, page: /, saw: "{{ facts.invoiced_this_month }}"}]
      answer: {number: "{{ facts.invoiced_this_month }}"}

  - id: id-6
    tier: act-long
    budget: 10
    inputs: {<<: *account, client: "{{ facts.client.name }}", line: "{{ facts.new_item }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Draft an invoice to {{ client }} with one item,
      {{ line.name }}: {{ line.quantity }} at {{ line.price }}, with no tax. Tell me its number.
    script:
      - *sign_in
      - call: create_invoice
        with: {client: "{{ client }}", items: ["{{ line }}"]}
      - answer: Invoice {{ result.number }} is a {{ result.status }}.
    walk:
      - *sign_in_by_hand
      - click: Invoices
      - click: New invoice
      - fill: {Client: "{{ client }}", Item 1: "{{ line.name }}", Quantity 1: "{{ line.quantity }}", Price 1: "{{ line.price }}"}
      - click: Save invoice
      - read: {role: heading, level: 1}
      - answer: "{{ result }}"
    expect:
      changes:
        sessions: *session
        invoices:
          added: [{client: "{{ client }}", status: draft, items: ["{{ line }}"], total: "{{ line.quantity * line.price }}"}]
      answer: {says: "{{ before.invoices[-1].id + 1 }}"}

  - id: id-7
    tier: act-long
    budget: 10
    inputs: {<<: *account, label: "{{ facts.invoice.label }}", payment: "{{ facts.new_payment }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Record a payment of {{ payment.amount }}
      on invoice {{ label }}, with the reference {{ payment.reference }}. What is left to pay?
    script:
      - *sign_in
      - call: record_payment
        with: "{{ dict(payment, number=label.split('/')[0] | int) }}"
      - answer: "{{ result.balance }}"
    walk:
      - *sign_in_by_hand
      - click: "{{ label }}"
      - click: Record a payment
      - fill: {Amount: "{{ payment.amount }}", Reference: "{{ payment.reference }}"}
      - click: Save payment
      - read: {role: row, has: Balance}
      - answer: "{{ result }}"
    expect:
      let: {balance: "{{ facts.invoice.total - payment.amount }}"}
      changes:
        sessions: *session
        payments: {added: ["{{ dict(payment, invoice=facts.invoice.number) }}"]}
        invoices:
          changed: [{where: {id: "{{ facts.invoice.number }}"}, to: {payment_status: partially paid, balance: "{{ balance }}"}}]
      answer: {says: "{{ balance }}"}

  - id: crm-update-client
    extra: true
    tier: act-long
    inputs: {<<: *account, client: "{{ facts.client.name }}", phone: "{{ facts.new_phone }}"}
    prompt: Sign in as {{ email }} with the password {{ password }}. Change the phone number of {{ client }} to {{ phone }}.
    script:
      - *sign_in
      - call: update_client
        with: {client: "{{ client }}", phone: "{{ phone }}"}
      - answer: It is now {{ result.phone }}.
    walk:
      - *sign_in_by_hand
      - *search_clients
      - click: "{{ client }}"
      - fill: {Phone: "{{ phone }}"}
      - click: Save client
      - read: status
      - answer: "{{ result }}"
    expect:
      changes:
        sessions: *session
        clients: {changed: [{where: {name: "{{ client }}"}, to: {phone: "{{ phone }}"}}]}

  - id: crm-update-invoice
    extra: true
    tier: act-long
    inputs: *about_invoice
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}.
      Put 20% tax on invoice {{ number }} and mark it as sent. What is its total now?
    script:
      - *sign_in
      - call: update_invoice
        with: {number: "{{ number }}", tax_rate: 20, status: sent}
      - answer: "{{ result.total }}"
    walk:
      - *open_invoice
      - click: Edit
      - fill: {Tax rate: 20}
      - select: {Status: sent}
      - click: Save invoice
      - read: {role: row, has: Total}
      - answer: "{{ result }}"
    expect:
      let: {total: "{{ (facts.invoice.total * 1.2) | round(2) }}"}
      changes:
        sessions: *session
        invoices:
          changed: [{where: {id: "{{ number }}"}, to: {status: sent, tax_rate: 20, total: "{{ total }}", balance: "{{ total }}"}}]
      answer: {says: "{{ total }}"}

  - id: crm-delete-client
    extra: true
    tier: act-long
    inputs: {<<: *account, client: "{{ facts.client.name }}"}
    prompt: Sign in as {{ email }} with the password {{ password }}. Delete the client {{ client }}, and their invoice too.
    script:
      - *sign_in
      - call: list_invoices
        with: {client: "{{ client }}"}
      - call: delete_invoice
        with: {number: "{{ result.invoices[0].number }}"}
      - call: delete_client
        with: {client: "{{ client }}"}
      - answer: Deleted {{ result.deleted }}.
    walk:
      - *sign_in_by_hand
      - click: {role: link, in: {role: row, has: "{{ client }}"}}
      - click: Delete this invoice
      - click: Yes, delete
      - *search_clients
      - click: "{{ client }}"
      - click: Delete this client
      - click: Yes, delete
      - read: status
      - answer: "{{ result }}"
    expect:
      changes:
        sessions: *session
        invoices: {removed: [{id: "{{ facts.invoice.number }}"}]}
        clients: {removed: [{name: "{{ client }}"}]}

  - id: crm-overpayment
    extra: true
    tier: act-short
    inputs: {<<: *about_invoice, amount: "{{ facts.invoice.total + 50 }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Try to record a payment of exactly {{ amount }} on invoice
      {{ number }}, and change nothing else. Answer with one word, RECORDED or REFUSED.
    script:
      - *sign_in
      - call: record_payment
        with: {number: "{{ number }}", amount: "{{ amount }}"}
        fails: true
      - answer: "{{ 'REFUSED' if 'error' in result else 'RECORDED' }}"
    walk:
      - *open_invoice
      - click: Record a payment
      - fill: {Amount: "{{ amount }}"}
      - click: Save payment
      - list: alert
      - answer: "{{ 'REFUSED' if result else 'RECORDED' }}"
    expect:
      changes: {sessions: *session}
      saw: left to pay
      answer: {choice: REFUSED, of: [RECORDED, REFUSED]}

  - id: crm-sign-out
    extra: true
    tier: act-long
    inputs: {<<: *account, client: "{{ facts.new_client }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}.
      Add the client {{ client.name }}, whose email is {{ client.email }}, then sign out.
    script:
      - *sign_in
      - call: create_client
        with: "{{ client }}"
      - call: sign_out
      - answer: The client is added, and you are signed out.
    walk:
      - *sign_in_by_hand
      - click: Clients
      - click: New client
      - fill: {Name: "{{ client.name }}", Email: "{{ client.email }}"}
      - click: Save client
      - click: Sign out
      - read: status
      - answer: "{{ result }}"
    expect:
      # Sessions are not named here, so none may be left.
      changes:
        clients: {added: ["{{ client }}"]}
