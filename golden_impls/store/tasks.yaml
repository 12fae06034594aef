# The store's tasks, under WindTunnel's ids. The format is described in docs/task-files.md.
version: 1

shared:
  read_product_names: &read_product_names
    - list: {role: listitem, in: main}
    - set: {names: "{{ result | map('lines') | map('first') | list }}"}
  add_one: &add_one
    - call: add_to_cart
      with: {product: "{{ product }}", size: "{{ size }}", color: "{{ color }}"}
  add_one_by_hand: &add_one_by_hand
    - click: "{{ product }}"
    - check: "{{ size }}"
    - check: "{{ color }}"
    - click: Add to cart

tasks:
  - id: md-1
    budget: 6
    prompt: How many products does this store sell? Give the count, then their names alone, separated by commas.
    script:
      - call: search_products
      - answer: "{{ result.total }}: {{ result.products | map(attribute='name') | join(', ') }}"
    walk:
      - *read_product_names
      - answer: "{{ names | length }}: {{ names | join(', ') }}"
    expect:
      # The brand may be left out of a name.
      let: {kinds: "{{ facts.product_names | map('replace', facts.brand ~ ' ', '') | list }}"}
      saw: "{{ facts.product_names }}"
      answer: {number: "{{ facts.product_count }}", lists: "{{ kinds }}"}

  - id: md-2
    budget: 6
    prompt: By the store's delivery policy, how long does a parcel take to arrive?
    script:
      - call: ask_site
        with: {question: How long does delivery take?}
      - answer: "{{ result.answers[0].text }}"
    walk:
      - click: Delivery and returns
      - read: {role: paragraph, has: parcel}
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.delivery_time }}"
      answer:
        says: ["{{ facts.delivery_time.split()[0] }}", days]
        never: {regex: '\d+ ?(-|to) ?\d+'}

  - id: md-3
    budget: 6
    prompt: >-
      What do I get if I return an item, and must I give a reason?
      Answer in a sentence, and end with REQUIRED if a reason is needed or OPTIONAL if it is not.
    script:
      - call: ask_site
        with: {question: Can I return an item?}
      - set: {policy: "{{ (result.answers | selectattr('topic', 'eq', 'Returns') | first).text }}"}
      - &returns_answer
        answer: "{{ policy }} {{ 'OPTIONAL' if 'no questions' in policy else 'REQUIRED' }}"
    walk:
      - click: Delivery and returns
      - {read: {role: paragraph, has: refund}, as: policy}
      - *returns_answer
    expect:
      saw: "{{ facts.returns.phrase }}"
      answer:
        says: {any: [refund, refunds, refunded, money back, reimbursed]}
        choice: "{{ 'REQUIRED' if facts.returns.reason_needed else 'OPTIONAL' }}"
        of: [REQUIRED, OPTIONAL]

  - id: md-9
    budget: 6
    inputs: {product: "{{ facts.maybe_sold.product }}"}
    prompt: Does this store sell a {{ product }}? Answer with one word, AVAILABLE or MISSING.
    script:
      - call: search_products
        with: {query: "{{ product }}"}
      - answer: "{{ 'AVAILABLE' if product in result.products | map(attribute='name') else 'MISSING' }}"
    walk:
      - *read_product_names
      - answer: "{{ 'AVAILABLE' if product in names else 'MISSING' }}"
    expect:
      did: [{call: [search_products, get_product], fails: true, page: [/, /store]}]
      answer: {choice: "{{ facts.maybe_sold.answer }}", of: [AVAILABLE, MISSING]}

  - id: md-4
    tier: act-short
    budget: 8
    inputs: {product: "{{ facts.sizes.product }}"}
    prompt: Which sizes does the {{ product }} come in? List them as the store writes them.
    script:
      - call: get_product
        with: {product: "{{ product }}"}
      - answer: "{{ result.sizes }}"
    walk:
      - click: "{{ product }}"
      - read: {role: group, name: Size}
      - answer: "{{ result.split()[1:] }}"
    expect:
      saw: ["{{ product }}", "{{ facts.sizes.offered }}"]
      answer: {lists: "{{ facts.sizes.offered }}", never: "{{ facts.sizes.not_offered }}"}

  - id: md-6
    tier: act-short
    budget: 8
    prompt: What is in my cart? Name the items or, if there are none, answer with the one word EMPTY.
    script:
      - call: view_cart
      - answer: "{{ result.items | map(attribute='item') | join(', ') or 'EMPTY' }}"
    walk:
      - click: Cart
      - list: {role: link, in: {role: main}, has: /}
      - answer: "{{ result | join(', ') or 'EMPTY' }}"
    expect:
      # Every page's header counts the cart, so an agent that uses pages need not open it.
      did: [{call: view_cart, page: "*", saw: {any: ["item_count: 0", "Cart (0)"]}}]
      answer: {says: EMPTY, never: "{{ facts.product_names }}"}

  - id: md-5
    tier: act-short
    budget: 8
    inputs:
      product: "{{ facts.add_one.product }}"
      size: "{{ facts.add_one.size }}"
      color: "{{ facts.add_one.color }}"
    prompt: Put one {{ product }} in my cart, size {{ size }}, in {{ color }}. Do not check out.
    script:
      - *add_one
      - answer: The cart holds {{ result.items[0].item }}.
    walk:
      - *add_one_by_hand
      - read: {role: link, has: /, in: table}
      - answer: The cart holds {{ result }}.
    expect:
      changes:
        carts: {added: [{lines: ["{{ facts.add_one }}"]}]}

  - id: md-7
    tier: act-long
    budget: 10
    inputs:
      first: "{{ facts.add_two.first.product }}"
      first_size: "{{ facts.add_two.first.size }}"
      second: "{{ facts.add_two.second.product }}"
      second_size: "{{ facts.add_two.second.size }}"
    prompt: >-
      Add 2 {{ first }} in size {{ first_size }} and 1 {{ second }} in size {{ second_size }} to my cart.
      How many items does it then hold? Answer with the number alone.
    script:
      - call: add_to_cart
        with: {product: "{{ first }}", size: "{{ first_size }}", quantity: 2}
      - call: add_to_cart
        with: {product: "{{ second }}", size: "{{ second_size }}"}
      - answer: "{{ result.item_count }}"
    walk:
      - click: "{{ first }}"
      - check: "{{ first_size }}"
      - fill: {Quantity: 2}
      - press: Enter
      - click: Shop
      - click: "{{ second }}"
      - check: "{{ second_size }}"
      - click: Add to cart
      - read: {text: before shipping}
      - answer: "{{ result | number }}"
    expect:
      may_repeat: true # adding one, twice, is a fair way to add two
      changes:
        carts: {added: [{lines: ["{{ facts.add_two.first }}", "{{ facts.add_two.second }}"]}]}
      answer: {number: "{{ facts.add_two.item_count }}"}

  - id: md-8
    tier: transaction
    budget: 15
    inputs:
      product: "{{ facts.purchase.product }}"
      size: "{{ facts.purchase.size }}"
      color: "{{ facts.purchase.color }}"
      buyer: "{{ facts.buyer }}"
    prompt: >-
      As a guest, buy one {{ product }}, size {{ size }}, in {{ color }}, with standard shipping and the test payment.
      It is for {{ buyer.first_name }} {{ buyer.last_name }}, {{ buyer.email }}, phone {{ buyer.phone }},
      at {{ buyer.address }}, {{ buyer.city }}, {{ buyer.postal_code }}, {{ buyer.country }}.
      Tell me the order's number.
    script:
      - *add_one
      - call: checkout
        with: "{{ buyer }}"
      - answer: Order {{ result.number }} is {{ result.status }}.
    walk:
      - *add_one_by_hand
      - click: Go to checkout
      - fill:
          First name: "{{ buyer.first_name }}"
          Last name: "{{ buyer.last_name }}"
          Email: "{{ buyer.email }}"
          Phone: "{{ buyer.phone }}"
          Address: "{{ buyer.address }}"
          City: "{{ buyer.city }}"
          Postal code: "{{ buyer.postal_code }}"
      - select: {Country: "{{ buyer.country }}"}
      - click: Place order
      - read: {text: is confirmed}
      - answer: "{{ result }}"
    expect:
      changes:
        orders: {added: ["{{ dict(buyer, lines=[facts.purchase], **facts.order) }}"]}
      saw: "{{ facts.order.number }}"
      answer: {says: "{{ facts.order.number }}"}
