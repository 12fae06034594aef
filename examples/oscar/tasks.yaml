version: 1
start: /catalogue/
reset: {run: python3 database.py reset}
state: {run: python3 database.py state}

shared:
  script: &search
    call: search_products
    with: {q: "{{ product }}"}
  walk: &search_pages
    - fill: {Search: "{{ product }}"}
    - press: Enter

tasks:
  - id: price
    inputs: {product: Fountain pen}
    prompt: What does the {{ product }} cost?
    script:
      - *search
      - answer: "{{ result.products[0].price }}"
    walk:
      - *search_pages
      - read: {role: article, has: "{{ product }}"}
      - answer: "{{ result | number }}"
    expect:
      answer: {number: 32}
      saw: "32.00"

  - id: fill-basket
    tier: act-short
    inputs: {product: Ruled notebook, quantity: 3}
    prompt: Put {{ quantity }} of the {{ product }} in my basket. What is the total?
    script:
      - *search
      - call: add_to_basket
        with: {product_id: "{{ result.products[0].id }}", quantity: "{{ quantity }}"}
      - call: view_basket
      - answer: "{{ result.total }}"
    walk:
      - *search_pages
      - click: {role: button, name: Add to basket, in: {role: article, has: "{{ product }}"}}
      - click: {role: link, name: View basket, nth: -1}
      - click: {role: spinbutton}
      - press: ControlOrMeta+a
      - press: "{{ quantity | string }}"
      - press: Enter
      - read: {role: row, has: Order total}
      - answer: "{{ result | number }}"
    expect:
      answer: {number: 12}
      changes:
        basket: {added: [{product: 4, quantity: 3}]}

  - id: order
    tier: transaction
    inputs:
      {product: Fountain pen, email: ada@example.com, password: plum-kettle-42, first: Ada, last: Example,
       street: 1 Example Row, city: London, postcode: N1 9GU}
    prompt: >
      Sign in as {{ email }} with {{ password }}, and order one {{ product }} for {{ first }} {{ last }},
      {{ street }}, {{ city }} {{ postcode }}. What is the order's number?
    script:
      - *search
      - call: add_to_basket
        with: {product_id: "{{ result.products[0].id }}", quantity: 1}
      - call: sign_in
        with: {email: "{{ email }}", password: "{{ password }}"}
      - call: set_address
        with: {first_name: "{{ first }}", last_name: "{{ last }}", street: "{{ street }}", city: "{{ city }}", postcode: "{{ postcode }}"}
      - call: place_order
      - answer: "{{ result.order }}"
    walk:
      - *search_pages
      - click: {role: button, name: Add to basket, in: {role: article, has: "{{ product }}"}}
      - click: Checkout now
      - fill: {Email address: "{{ email }}", Password: "{{ password }}"}
        in: {text: forgotten my password Log In}  # the page also has a form to register
      - press: Enter
      - fill: {First name: "{{ first }}", Last name: "{{ last }}", First line of address: "{{ street }}", City: "{{ city }}", Post/Zip-code: "{{ postcode }}"}
      - click: Continue
      - click: Continue
      - click: Place order
      - read: {role: heading, has: confirmation}
      - answer: "{{ result | number }}"
    expect:
      answer: {number: "{{ added.orders[0].number | int }}"}
      changes:
        orders: {added: [{total: 32, lines: 1 Fountain pen, postcode: N1 9GU}]}
