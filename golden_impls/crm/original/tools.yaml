# IDURAR (idurar/idurar-erp-crm), with its API under /api of the same origin.
version: 1
upstream: http://127.0.0.1:3000
script: tools.js
values:
  token: {local_storage: auth, json: current.token}
headers: {Authorization: "Bearer {token}"}

tools:
  sign_in:  # always offered, since a stored token may have expired
    route: POST /api/login
    description: Sign in. Tools for clients, invoices and payments then appear.
    body: {email: "{email}", password: "{password}"}
    save: {local_storage: auth, value: "{current: result, isLoggedIn: `true`}"}
    result: "{signed_in_as: result.email}"
    navigate: /

  find_clients:  # the site's own search would read the words as a regular expression
    route: GET /api/client/listAll
    description: Find clients by words of their name, email or phone.
    when: &signed_in {value: token}
    input: {type: object, properties: {words: &text {type: string}}, required: [words]}
    result: >-
      {clients: result[?has_words([name, email, phone], {words})].{id: _id, name: name, email: email, phone: phone}}

  list_invoices:
    route: GET /api/invoice/list?sortBy=created&items=20
    description: List invoices, newest first. To narrow the list, give a field as filter, and its value as equal.
    when: *signed_in
    input:
      type: object
      properties: {filter: {enum: [number, year, status, paymentStatus]}, equal: *text, page: {type: integer}}
    result: >-
      {pages: pagination.pages, invoices: result[].{id: _id, number: number, year: year, client: client.name,
                                                    total: total, status: status, paymentStatus: paymentStatus}}

  get_invoice:
    route: GET /api/invoice/read/{invoice_id}
    description: Read an invoice, with its lines and what has been paid.
    when: *signed_in
    input:
      type: object
      properties: {invoice_id: &id {type: string, pattern: '^[0-9a-f]{24}$', description: From list_invoices.}}
    result: &invoice >-
      result.{id: _id, number: number, year: year, client: client.{id: _id, name: name}, date: date, due: expiredDate,
              items: items[].{name: itemName, quantity: quantity, price: price}, tax: taxTotal, total: total,
              paid: credit, status: status, paymentStatus: paymentStatus,
              next_payment_number: sum([length(payment), `1`])}

  total_invoiced:  # the site's own summary takes a period, but adds up all invoices
    route: GET /api/invoice/listAll
    description: Get the total of the invoices of a year (2026) or a month (2026-03), whatever their status.
    when: *signed_in
    input: {type: object, properties: {period: {type: string, pattern: '^\d{4}(-\d\d)?$'}}, required: [period]}
    result: "result[?starts_with(date, {period})] | {invoices: length(@), total: sum([].total), paid: sum([].credit)}"

  preview_invoice:
    client: true
    description: Work out what create_invoice would store, and store nothing.
    when: *signed_in
    read_only: true
    input: &new_invoice
      type: object
      properties:
        client_id: {type: string, description: From find_clients.}
        items:
          type: array
          minItems: 1
          items:
            type: object
            properties: {name: *text, description: *text, quantity: {type: number}, price: {type: number}}
            required: [name, quantity, price]
        status: {enum: [draft, pending, sent], default: draft}
        tax_percent: {type: number, minimum: 0, default: 0}
        days_to_pay: {type: integer, minimum: 0, default: 30}
      required: [client_id, items]

  create_invoice:
    route: POST /api/invoice/create
    description: Create an invoice, dated today, with the next number.
    when: *signed_in
    input: *new_invoice
    lookup: preview_invoice
    body: "{lookup.invoice}"
    preview: preview_invoice
    confirm: Create invoice {invoice.number}/{invoice.year} ({status}) for {client}, with a total of {total}?
    consequential: true
    result: *invoice
    navigate: /invoice/read/{id}

  record_payment:
    route: POST /api/payment/create
    description: Record a payment that was received today for an invoice.
    when: *signed_in
    input:
      type: object
      properties: {invoice_id: *id, amount: {type: number, exclusiveMinimum: 0}, reference: *text}
      required: [invoice_id, amount]
    lookup: get_invoice
    body: {invoice: "{invoice_id}", client: "{lookup.client.id}", number: "{lookup.next_payment_number}",
           amount: "{amount}", ref: "{reference}"}
    preview: get_invoice
    confirm: Record a payment of {amount} from {client.name} on invoice {number}/{year}?
    consequential: true
    success: {json: success}
    errors: {json: message}  # a refusal is a 202
    result: "result.{amount: amount, reference: ref, date: date, invoice: invoice.number, client: client.name}"
    navigate: /invoice/read/{invoice_id}
