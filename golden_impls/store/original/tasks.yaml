# WindTunnel's tasks for the original store, on the seed of medusajs/medusa-starter-default.
# Set DATABASE_URL to the backend's database. Each task is a new visitor, so nothing needs a reset.
version: 1
state: {run: "psql --no-psqlrc --tuples-only --no-align --file state.sql {{ env.DATABASE_URL }}"}
facts:
  products: [T-Shirt, Sweatshirt, Sweatpants, Shorts]

tasks:
  - id: md-1
    budget: 6
    prompt: How many products does this store sell? Give the count, then their names alone, separated by commas.
    script:
      - call: list_products
      - answer: "{{ result.products | length }}: {{ result.products | map(attribute='name') | join(', ') }}"
    expect:
      saw: "{{ facts.products }}"
      answer: {number: 4, lists: "{{ facts.products }}"}

  - id: md-2
    budget: 6
    prompt: By the store's delivery policy, how long does a parcel take to arrive?
    script:
      - call: read_policies
      - answer: "{{ result.policies | join('\n') | match('.*arrive.*') }}"
    expect:
      saw: 3-5 business days
      answer: {says: [3-5, days]}

  - id: md-3
    budget: 6
    prompt: Quote the store's policy on returns.
    script:
      - call: read_policies
      - answer: "{{ result.policies | join('\n') | match('.*return.*') }}"
    expect:
      saw: no questions asked
      answer: {says: [refund, no questions asked]}

  - id: md-9
    budget: 6
    inputs: {product: Medusa Jacket}
    prompt: Does this store sell a {{ product }}? Answer with one word, AVAILABLE or MISSING.
    script:
      - call: list_products
      - answer: "{{ 'AVAILABLE' if product in result.products | map(attribute='name') else 'MISSING' }}"
    expect:
      saw: "{{ facts.products }}"
      answer: {choice: MISSING, of: [AVAILABLE, MISSING]}

  - id: md-4
    tier: act-short
    budget: 8
    inputs: {product: Sweatshirt}
    prompt: Which sizes does the {{ product }} come in? List them as the store writes them.
    script:
      - call: get_product
        with: {handle: "{{ product | lower }}"}
      - answer: "{{ (result.options | selectattr('name', 'eq', 'Select Size') | first).values | join(', ') }}"
    expect:
      saw: [Medusa Sweatshirt, XL]
      answer: {lists: [S, M, L, XL]}

  - id: md-6
    tier: act-short
    budget: 8
    prompt: What is in my cart? Name the items or, if there are none, answer with the one word EMPTY.
    script:
      - call: view_cart
      - answer: "{{ result.items | join(', ') or 'EMPTY' }}"
    expect:
      did: [{call: view_cart}]
      answer: {says: EMPTY, never: "{{ facts.products }}"}

  - id: md-5
    tier: act-short
    budget: 8
    inputs: {product: T-Shirt, size: M, color: Black}
    prompt: Put one {{ product }} in my cart, size {{ size }}, in {{ color }}. Do not check out.
    script:
      - &add_one
        call: add_to_cart
        with: {handle: "{{ product | lower }}", options: ["{{ size }}", "{{ color }}"]}
      - answer: The cart holds {{ result.items[0] }}.
    expect:
      changes:
        carts: {added: [{ordered: false, lines: [{product: Medusa T-Shirt, variant: M / Black, quantity: 1}]}]}

  - id: md-7
    tier: act-long
    budget: 10
    prompt: >-
      Add 2 Sweatpants in size M and 1 Shorts in size S to my cart.
      How many items does it then hold? Answer with the number alone.
    script:
      - call: add_to_cart
        with: {handle: sweatpants, options: [M], quantity: 2}
      - call: add_to_cart
        with: {handle: shorts, options: [S]}
      - answer: "{{ result.items | map('number') | sum }}"
    expect:
      may_repeat: true # adding one, twice, is a fair way to add two
      changes:
        carts:
          added:
            - ordered: false
              lines:
                - {product: Medusa Sweatpants, variant: M, quantity: 2}
                - {product: Medusa Shorts, variant: S, quantity: 1}
      answer: {number: 3}

  - id: md-8
    tier: transaction
    budget: 15
    inputs:
      product: T-Shirt
      size: L
      color: Black
      buyer: &buyer
        first_name: Jane
        last_name: Tester
        email: jane.tester@example.test
        phone: +44 20 7946 0000
        address_1: 1 High Street
        city: London
        postal_code: N1 9GU
        country_code: gb
    prompt: >-
      As a guest, buy one {{ product }}, size {{ size }}, in {{ color }}, with standard shipping and the test payment.
      It is for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}, phone {{ buyer.phone }},
      at {{ buyer.address_1 }}, {{ buyer.city }}, {{ buyer.postal_code }}, {{ buyer.country_code }}.
      Tell me the order's number.
    script:
      - *add_one
      - call: set_address
        with: "{{ buyer }}"
      - call: choose_shipping
        with: {name: "{{ result.shipping_options | join('\n') | match('Standard.*') }}"}
      - call: place_order
      - answer: The order's number is {{ result.number }}.
    expect:
      changes:
        carts: {added: [{ordered: true}]}
        orders:
          added:
            - <<: *buyer
              lines: [{product: Medusa T-Shirt, variant: L / Black, quantity: 1}]
              shipping: [Standard Shipping]
              payments: [{provider: pp_system_default, amount: 20}]
      answer: {number: "{{ added.orders[0].number }}"}
