# Hi.Events (HiEventsDev/Hi.Events), at the address that serves both its pages and /api.
version: 1
upstream: http://127.0.0.1:3000
script: tools.js
headers: {Accept: application/json}  # Laravel otherwise refuses with a redirect

tools:
  get_event:
    route: GET /api/public/events/{event_id}
    description: Read the event's description, schedule, policies, place and tickets.
    pages: &event_pages ["/event/{event_id}/{slug}", "/checkout/{event_id}/*", "*"]
    input: {type: object, properties: {ticket_id: {type: integer, description: Lists only this ticket.}}}
    result: >-
      data.{title: title, description: description, start: start_date, end: end_date, timezone: timezone,
            currency: currency, online: settings.is_online_event, address: settings.location_details,
            notice: settings.product_page_message,
            tickets: product_categories[].products[] | [?!{ticket_id} || contains(prices[].id, {ticket_id})]
              .{name: title, description: description, max_per_order: max_per_order,
                prices: prices[?!{ticket_id} || id == {ticket_id}]
                  .{ticket_id: id, label: label, price: price_including_taxes_and_fees, available: is_available}}}
    untrusted_content: true

  register:
    client: true
    description: Order tickets. A free order is completed. Any other is held for the person to pay on the next page.
    pages: *event_pages
    input:
      type: object
      properties:
        event_id: {type: integer}
        ticket_id: {type: integer, description: From get_event.}
        quantity: {type: integer, minimum: 1, default: 1}
        <<: &person {first_name: &text {type: string}, last_name: *text, email: *text}
        guests:
          type: array
          description: Who has the tickets after the first. The rest are in the buyer's name.
          items: {type: object, properties: *person, required: [first_name, last_name]}
      required: [event_id, ticket_id, first_name, last_name, email]
    preview: get_event
    confirm: Order {quantity} × {tickets.0.name} for {title}, at {tickets.0.prices.0.price} {currency} each, as {email}?
    consequential: true
    navigate: /checkout/{event_id}/{order}/{step}

  get_order:
    route: GET /api/public/events/{event_id}/order/{order}
    description: Read an order, by its code that starts with o_.
    pages: *event_pages
    result: >-
      data.{order: short_id, reference: public_id, status: status, payment: payment_status, total: total_gross,
            currency: currency, email: email, attendees: attendees[].join(' ', [first_name, last_name])}

  sign_in:
    route: POST /api/auth/login
    description: Sign in as an organizer.
    body: {email: "{email}", password: "{password}"}
    success: {json: token}
    errors: {json: "message || 'This user has several accounts, so the person must choose one on the sign-in page.'"}
    result: "{signed_in_as: user.email}"
    navigate: /manage/events

  list_my_events:
    route: GET /api/events
    description: List the signed-in organizer's events, with their status and sales.
    input: {type: object, properties: {page: {type: integer}}}
    result: >-
      {pages: meta.last_page, events: data[].{event_id: id, title: title, status: status, start: start_date,
                                              sold: statistics.products_sold, gross: statistics.sales_total_gross}}
