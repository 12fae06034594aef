# Easy!Appointments (alextselegidis/easyappointments). Its pages have their data and token in an inline script.
version: 1
upstream: http://127.0.0.1:3000
values:
  csrf: {script: "const vars =", json: csrf_token}
headers: {X-CSRF: "{csrf}"}

tools:
  list_services:
    route: GET /
    description: List the services that can be booked, and who provides them. Give an id to see only that one.
    input: {type: object, properties: {service_id: {type: integer}, provider_id: {type: integer}}}
    extract:
      services: {script: "const vars =", json: available_services}
      providers: {script: "const vars =", json: available_providers}
    result: >-
      {services: services[?!{service_id} || id == {service_id}]
         .{id: id, name: name, minutes: to_number(duration), price: price, currency: currency, about: description},
       providers: providers[?(!{provider_id} || id == {provider_id})
                            && (!{service_id} || contains(services, {service_id}))]
         .{id: id, name: join(' ', [first_name, last_name]), service_ids: services, timezone: timezone}}

  find_times:
    route: POST /index.php/booking/get_available_hours
    description: List a day's free start times, in the provider's time zone. If there are none, try the next day.
    read_only: true
    send: form
    input:
      type: object
      properties: &day {service_id: {type: integer}, provider_id: {type: integer}, date: {type: string, format: date}}
      required: [service_id, provider_id, date]
    body: {service_id: "{service_id}", provider_id: "{provider_id}", selected_date: "{date}"}
    errors: &refusal {json: message, status: [200, 500]}
    result: "{date: {date}, times: @}"

  book_appointment:
    route: POST /index.php/booking/register
    description: Book a time from find_times. The details and address replace those on file for that email.
    send: form
    input:
      type: object
      properties:
        <<: *day
        time: {type: string, pattern: '^\d\d:\d\d$'}
        first_name: &text {type: string}
        last_name: *text
        email: *text
        phone: *text
        address: *text
        city: *text
        zip_code: *text
      required: [service_id, provider_id, date, time, first_name, last_name, email, phone]
    body:
      post_data:
        appointment:
          id_services: "{service_id}"
          id_users_provider: "{provider_id}"
          start_datetime: "{date} {time}:00"
          end_datetime: "{date} {time}:01"  # only for the site's check of clashes; it works out the real end
        customer: {first_name: "{first_name}", last_name: "{last_name}", email: "{email}", phone_number: "{phone}",
                   address: "{address}", city: "{city}", zip_code: "{zip_code}"}
    preview: list_services
    confirm: >-
      Book {services.0.name} ({services.0.price} {services.0.currency}) with {providers.0.name} on {date} at {time},
      for {first_name} {last_name}?
    consequential: true
    success: {json: appointment_hash}
    errors: *refusal
    result: "{reference: appointment_hash, date: {date}, time: {time}, email: {email}}"
    navigate: /index.php/booking_confirmation/of/{reference}

  get_booking:
    route: GET /index.php/booking/reschedule/{reference}
    description: Read a booking, by the reference that book_appointment or its email gave.
    errors: &message h4 + p
    extract: {page: {script: "const vars ="}}
    result: >-
      page.{start: appointment_data.start_datetime, service_id: appointment_data.id_services,
            provider: join(' ', provider_data.[first_name, last_name]), customer: customer_data.email}

  cancel_booking:
    route: POST /index.php/booking_cancellation/of/{reference}
    description: Cancel a booking.
    send: form
    input: {type: object, properties: {reason: {type: string, minLength: 1}}, required: [reason]}
    body: {cancellation_reason: "{reason}"}
    preview: get_booking
    confirm: Cancel the appointment of {customer} with {provider} at {start}?
    consequential: true
    success: .fa-calendar-times
    errors: *message
    result: "{cancelled: {reference}}"
    navigate: /

  sign_in:
    route: POST /index.php/login/validate
    description: Sign in as staff. The tool list_customers then appears.
    when: /index.php/login  # it redirects those who are signed in
    send: form
    body: {username: "{username}", password: "{password}"}
    success: {json: success}
    errors: *refusal

  list_customers:
    route: POST /index.php/customers/search
    description: List the customers, or those that match a keyword.
    when: {not: /index.php/login}
    read_only: true
    send: form
    input: {type: object, properties: {keyword: *text}}
    result: "{customers: [].{first_name: first_name, last_name: last_name, email: email, phone: phone_number}}"
    untrusted_content: true
