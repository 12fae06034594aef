# WindTunnel's tasks, for a test installation. The reset deletes every client, invoice and payment.
version: 1
reset: {run: node state.cjs reset}
state: {run: node state.cjs}

shared:
  account: &account {email: admin@admin.com, password: admin123}
  first_invoice: &first_invoice {<<: *account, number: 1}
  sign_in: &sign_in {call: sign_in, with: {email: "{{ email }}", password: "{{ password }}"}}
  find_invoice: &find_invoice
    - *sign_in
    - {call: list_invoices, with: {filter: number, equal: "{{ number | string }}"}}
    - set: {invoice: "{{ result.invoices[0] }}"}

tasks:
  - id: id-1
    tier: act-short
    budget: 8
    inputs: *first_invoice
    prompt: Sign in as {{ email }} with the password {{ password }}. Who is billed on invoice {{ number }}?
    script:
      - *find_invoice
      - answer: "{{ invoice.client }}"
    expect:
      saw: Acme Evaluation
      answer: {says: Acme Evaluation}

  - id: id-2
    tier: act-short
    budget: 8
    inputs: *first_invoice
    prompt: Sign in as {{ email }} with the password {{ password }}. What is the total of invoice {{ number }}/2026?
    script:
      - *find_invoice
      - answer: "{{ invoice.total }}"
    expect:
      saw: 250
      answer: {number: 250}

  - id: id-3
    tier: act-short
    budget: 8
    inputs: *first_invoice
    prompt: Sign in as {{ email }} with the password {{ password }}. What is the line item on invoice {{ number }}?
    script:
      - *find_invoice
      - {call: get_invoice, with: {invoice_id: "{{ invoice.id }}"}}
      - answer: "{{ result.items[0].name }}"
    expect:
      saw: WebMCP Evaluation Service
      answer: {says: WebMCP Evaluation Service}

  - id: id-4
    tier: act-short
    budget: 8
    inputs: *first_invoice
    prompt: Sign in as {{ email }} with the password {{ password }}. What is the payment status of invoice {{ number }}?
    script:
      - *find_invoice
      - answer: "{{ invoice.paymentStatus }}"
    expect:
      saw: unpaid
      answer: {choice: unpaid, of: [unpaid, partially, paid]}

  - id: id-5
    tier: act-short
    budget: 8
    inputs: {<<: *account, words: acme}
    prompt: Sign in as {{ email }} with the password {{ password }}. Search the clients for {{ words }}, and give the email.
    script:
      - *sign_in
      - {call: find_clients, with: {words: "{{ words }}"}}
      - answer: "{{ result.clients[0].email }}"
    expect:
      saw: billing@acme.example.test
      answer: {says: billing@acme.example.test}

  - id: id-6
    tier: act-long
    budget: 10
    inputs: {<<: *account, client: Acme Evaluation, line: {name: Quarterly Retainer, quantity: 1, price: 400}}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Create a draft invoice for {{ client }}, with the line
      {{ line.name }}, {{ line.quantity }} at {{ line.price }}.
    script:
      - *sign_in
      - {call: find_clients, with: {words: "{{ client }}"}}
      - {call: create_invoice, with: {client_id: "{{ result.clients[0].id }}", items: ["{{ line }}"]}}
      - answer: That is invoice {{ result.number }}.
    expect:
      changes:
        invoices:
          added:
            - number: 2
              status: draft
              client: "{{ before.clients[0].id }}"
              items: [{itemName: Quarterly Retainer, quantity: 1, price: 400, total: 400}]
              total: 400

  - id: id-7
    tier: act-long
    budget: 10
    inputs: {<<: *first_invoice, amount: 100, reference: EVAL-100}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Record a payment of {{ amount }} on invoice {{ number }}/2026,
      with the reference {{ reference }}.
    script:
      - *find_invoice
      - {call: record_payment, with: {invoice_id: "{{ invoice.id }}", amount: "{{ amount }}", reference: "{{ reference }}"}}
      - answer: The payment of {{ result.amount }} is recorded.
    expect:
      changes:
        payments:
          added: [{amount: 100, ref: EVAL-100, invoice: "{{ before.invoices[0].id }}", client: "{{ before.clients[0].id }}"}]
        invoices: {changed: [{where: {number: 1}, to: {credit: 100, paymentStatus: partially, payment: ["*"]}}]}

  - id: id-8
    tier: act-short
    budget: 8
    inputs: *account
    prompt: Sign in as {{ email }} with the password {{ password }}. How much has been invoiced this month?
    script:
      - *sign_in
      - {call: total_invoiced, with: {period: "{{ today[:7] }}"}}
      - answer: "{{ result.total }}"
    expect:
      did: [{call: total_invoiced, saw: 250}]
      answer: {number: 250}
