# Tools for medusajs/nextjs-starter-medusa. Its writes are server actions, so most tools are client tools.
version: 1
upstream: http://127.0.0.1:3000
script: tools.js
tools:
  list_products:
    route: GET /{country}/store
    description: List all the store's products, twelve to a page.
    input: {type: object, properties: {page: {type: integer, minimum: 1, default: 1}}}
    pages: &in_country ["/{country}", "/{country}/*"]
    extract:
      products:
        each: "[data-testid=products-list] a"
        name: "[data-testid=product-title]"
        price: "[data-testid=price]"
        page: "@href"
      last_page: "[data-testid=product-pagination] button:last-child"
  get_product:
    route: GET /{country}/products/{handle}
    description: Describe a product, with its options. Its handle is the last part of its page.
    pages: *in_country
    extract:
      name: "#product-info h2"
      description: "[data-testid=product-description]"
      lowest_price: "[data-testid=product-price]"
      options: {each: "div:has(> [data-testid=product-options])", name: span, values: {each: button, text: .}}
    result: "merge(@, {options: options[].{name: name, values: values[].text}})"
  read_policies:
    client: true
    description: Read the store's policies on delivery, exchanges and returns.
    read_only: true
  view_cart:
    client: true
    description: Show the cart, with its total, its address and its shipping.
    read_only: true
  add_to_cart:
    client: true
    description: Add a product to the cart, and return the cart.
    input:
      type: object
      properties:
        handle: {type: string, pattern: '^[\w-]+$'}
        options: {type: array, items: {type: string}, default: [], description: A value for each option.}
        quantity: {type: integer, minimum: 1, default: 1}
      required: [handle]
  set_address:
    client: true
    description: Begin the checkout. Set the cart's shipping and billing address, and list the shipping options.
    input:
      type: object
      properties:
        email: {type: string, format: email}
        first_name: &text {type: string, minLength: 1}
        last_name: *text
        address_1: *text
        city: *text
        province: *text
        postal_code: *text
        country_code: {type: string, pattern: "^[a-z]{2}$", description: "In lower case, such as fr."}
        phone: *text
      required: [email, first_name, last_name, address_1, city, postal_code, country_code]
  choose_shipping:
    client: true
    description: Choose one of the shipping options that set_address lists, and return the cart.
    input: {type: object, properties: {name: *text}, required: [name]}
  place_order:
    client: true
    description: Order the cart with the manual payment, after set_address and choose_shipping.
    consequential: true
    goal: true
    timeout: 90
    preview: view_cart
    confirm: Order {items} for {total}, by {shipping} to {address}?
    navigate: /{country}/order/{id}/confirmed
