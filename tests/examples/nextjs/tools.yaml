version: 1
upstream: http://127.0.0.1:3000
script: tools.js
tools:
  add_to_cart:
    client: true
    description: Add a product to the cart.
    input:
      type: object
      properties: {product: {enum: [bell, pump]}, quantity: {type: integer, minimum: 1, default: 1}}
      required: [product]
    consequential: true
