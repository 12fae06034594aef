# What a client of the protocol must send for an agent's arguments. test_vectors.py runs each case against
# the script in Chromium, and against ToolClient. docs/protocol.md describes the protocol.
#
# A case has a tool, its arguments, and perhaps the page that the visitor is on. It expects one of:
#   sent     the request's method and target, with `body` and `type` if it has a body
#   error    the sentence of an `invalid_arguments` result, with `report` for the names that are reported
# With `proxy`, a proxy answers the call's first requests with those statuses, and `failure` is the code and outcome.
# `requests` lists every request of the call, apart from the catalog's, with the names of its WebMCP headers.

tools:
  search:
    route: GET /search
    send: query
    properties: &scalars
      text: { type: string }
      count: { type: integer, minimum: 1, maximum: 9 }
      price: { type: number }
      flag: { type: boolean }
      size: { enum: [Large, Small] }
      tags: { type: array, items: { type: string } }
  save:
    route: PUT /save
    send: json
    options: { idempotent: true }
    properties:
      <<: *scalars
      level: { enum: [1, 2] }
      note: { anyOf: [{ type: string }, { type: "null" }] }
      either: { anyOf: [{ type: string }, { type: array, items: { type: string } }] }
      anything: { type: array }
      data: { type: object }
      counts: { type: object, additionalProperties: { type: integer } }
      point: { type: array, prefixItems: [{ type: integer }, { type: string }] }
      line: &line
        type: object
        properties: { item: { type: string }, quantity: { type: integer } }
        required: [item]
      lines: { type: array, items: *line }
      maybe: { anyOf: [*line, { type: "null" }] }
  submit:
    route: PUT /submit
    send: form
    options: { idempotent: true }
    properties: *scalars
  item:
    route: GET /items/{name}
    send: query
    properties: { name: { type: string } }
    required: [name]
  file:
    route: GET /files/{name:path}
    send: query
    properties: { name: { type: string } }
    required: [name]
  rename:
    route: PUT /rename
    send: json
    options: { idempotent: true, pages: ["/lists/{id}"] }
    properties: { id: { type: integer }, name: { type: string } }
    required: [id, name]
  order:
    route: POST /order
    send: json
    properties: { item: { type: string } }
  circle:
    route: GET /circle
    send: query
    properties: {}
  move:
    route: POST /move
    send: json
    properties: { item: { type: string } }

arguments:
  - { tool: save, arguments: { count: "2" }, body: '{"count":2}' }
  - { tool: save, arguments: { count: "2.0" }, body: '{"count":2}' }
  - { tool: save, arguments: { count: 2.0 }, body: '{"count":2}' }
  - { tool: save, arguments: { count: 99 }, body: '{"count":99}' } # bounds are the endpoint's to check
  - { tool: save, arguments: { count: "9007199254740993" }, body: '{"count":9007199254740993}' }
  - { tool: save, arguments: { count: 9007199254740993 }, error: "count: takes an integer." }
  - { tool: save, arguments: { count: "02" }, error: "count: takes an integer." }
  - { tool: save, arguments: { count: "\u0662" }, error: "count: takes an integer." }
  - { tool: save, arguments: { count: 1.5 }, error: "count: takes an integer." }
  - { tool: save, arguments: { count: true }, error: "count: takes an integer." }
  - { tool: save, arguments: { price: "-1.50" }, body: '{"price":-1.5}' }
  - { tool: save, arguments: { price: "1e3" }, error: "price: takes a number." }
  - { tool: save, arguments: { text: 2 }, body: '{"text":"2"}' }
  - { tool: save, arguments: { text: 2.5 }, body: '{"text":"2.5"}' }
  - { tool: save, arguments: { text: false }, error: "text: takes a string." }
  - { tool: save, arguments: { flag: "False" }, body: '{"flag":false}' }
  - { tool: save, arguments: { flag: 1 }, error: "flag: takes a boolean." }
  - { tool: save, arguments: { size: large }, body: '{"size":"Large"}' }
  - { tool: save, arguments: { size: huge }, error: 'size: takes one of "Large", "Small".' }
  - { tool: save, arguments: { level: "2" }, body: '{"level":2}' }
  - { tool: save, arguments: { level: true }, error: "level: takes one of 1, 2." }
  - { tool: save, arguments: { tags: one }, body: '{"tags":["one"]}' }
  - { tool: save, arguments: { tags: '["a", 1]' }, body: '{"tags":["a","1"]}' }
  - { tool: save, arguments: { tags: "[draft] one" }, body: '{"tags":["[draft] one"]}' }
  - { tool: save, arguments: { tags: "['a']" }, error: "tags: takes an array." }
  - { tool: save, arguments: { tags: "" }, error: "tags: takes an array." }
  - { tool: save, arguments: { anything: [1, a, null] }, body: '{"anything":[1,"a",null]}' }
  - { tool: save, arguments: { point: ["1", 2] }, body: '{"point":[1,"2"]}' }
  - { tool: save, arguments: { point: [1, a, b] }, body: '{"point":[1,"a","b"]}' }
  - { tool: save, arguments: { either: '["a"]' }, body: '{"either":"[\"a\"]"}' }
  - { tool: save, arguments: { either: 2 }, error: "either: takes a string or an array." }
  - { tool: save, arguments: { note: null, count: null }, body: '{"note":null}' }
  - { tool: save, arguments: { data: { a: [1.0, null] } }, body: '{"data":{"a":[1,null]}}' }
  - { tool: save, arguments: { data: "{}" }, error: "data: takes an object." }
  - { tool: save, arguments: { counts: { a: "1" } }, body: '{"counts":{"a":1}}' }
  - { tool: save, arguments: { lines: { item: 1, quantity: null } }, body: '{"lines":[{"item":"1"}]}' }
  - { tool: save, arguments: { lines: [{ item: null }] }, error: "lines.0.item: takes a string." }
  - { tool: save, arguments: { maybe: {} }, error: "maybe.item: required, and takes a string." }
  - tool: save
    arguments: { line: { item: a, quantiy: 1 } }
    error: "line.quantiy: unknown (did you mean quantity?)."
    report: { invalid: [line] }
  - tool: search
    arguments: { tgas: [a], count: two }
    error: "tgas: unknown (did you mean tags?); count: takes an integer."
    report: { invalid: [count], unknown: [tgas] }
  - tool: item
    arguments: { zzz: null }
    error: "zzz: unknown (the valid names are: name); name: required, and takes a string."
    report: { invalid: [name], missing: [name], unknown: [zzz] }
  - { tool: rename, page: /lists/7, arguments: { name: a }, body: '{"id":7,"name":"a"}' }
  - { tool: rename, page: /lists/7, arguments: { id: 7, name: a }, body: '{"id":7,"name":"a"}' }
  - { tool: rename, page: /lists/7, arguments: { id: 8, name: a }, error: 'id: this page sets it to "7".' }
  - { tool: rename, page: /lists/new, arguments: { name: a }, error: "id: takes an integer." }

requests:
  - { tool: search, arguments: {}, sent: GET /search }
  - { tool: search, arguments: { count: null, text: "" }, sent: "GET /search?text=" }
  - { tool: search, arguments: { flag: false, count: 0 }, sent: "GET /search?count=0&flag=false" }
  - { tool: search, arguments: { price: 0.0000001 }, sent: "GET /search?price=0.0000001" }
  - { tool: search, arguments: { tags: ["a,b", c] }, sent: "GET /search?tags=a%2Cb&tags=c" }
  - { tool: search, arguments: { text: "é &+~*'" }, sent: "GET /search?text=%C3%A9+%26%2B%7E*%27" }
  - { tool: item, arguments: { name: "a?b#c 50%" }, sent: GET /items/a%3Fb%23c%2050%25 }
  - { tool: item, arguments: { name: "é(1)!*'~" }, sent: "GET /items/%C3%A9(1)!*'~" }
  - { tool: file, arguments: { name: a/b c.txt }, sent: GET /files/a/b%20c.txt }
  - tool: item
    arguments: { name: a/b }
    error: 'name: cannot be empty, "." or "..", or contain "/".'
    report: { invalid: [name] }
  - { tool: item, arguments: { name: "" }, error: 'name: cannot be empty, "." or "..", or contain "/".' }
  - { tool: file, arguments: { name: a/../b }, error: 'name: cannot be empty, "." or "..".' }
  - tool: save
    arguments: { price: 3.0, text: "é\n\"😀" }
    sent: PUT /save
    type: application/json
    body: '{"text":"é\n\"😀","price":3}'
  - tool: submit
    arguments: { tags: [a, b], text: "é &", count: null }
    sent: PUT /submit
    type: application/x-www-form-urlencoded
    body: text=%C3%A9+%26&tags=a&tags=b
  - tool: search
    arguments: { text: hat }
    requests:
      - "GET /search?text=hat: Call Index Journey Page Revision Tool"
  - tool: order
    arguments: { item: hat }
    requests:
      - "POST /_webmcp/ledger: Asks"
      - "POST /order: Age Call Digest Index Journey Ledger Ledger-Time Page Revision Tool"
  - tool: move
    arguments: { item: hat }
    requests:
      - "POST /_webmcp/ledger: Asks"
      - "POST /move: Age Call Digest Index Journey Ledger Ledger-Time Page Revision Tool"
      - "GET /lists/1: Age Call Digest Hop Index Journey Ledger Ledger-Time Page Revision Tool"

faults:
  - { tool: search, arguments: {}, proxy: [502], sent: GET /search }
  - { tool: search, arguments: {}, proxy: [502, 502], failure: [unavailable, failed] }
  - { tool: search, arguments: {}, proxy: [200], failure: [unavailable, failed] }
  - { tool: search, arguments: {}, proxy: [429], failure: [rate_limited, failed] }
  - { tool: circle, arguments: {}, failure: [server_error, failed] }
  - { tool: save, arguments: { count: 1 }, proxy: [502, 503], body: '{"count":1}' }
  - { tool: save, arguments: { count: 1 }, proxy: [403], failure: [forbidden, failed] }
  - { tool: save, arguments: { count: 1 }, proxy: [502, 403], failure: [forbidden, unknown] }
  - { tool: save, arguments: { count: 1 }, proxy: [200], failure: [unavailable, unknown] }
  - { tool: order, arguments: { item: a }, proxy: [502], body: '{"item":"a"}' }
  - { tool: order, arguments: { item: b }, proxy: [429], failure: [rate_limited, failed] }
  - { tool: order, arguments: { item: c }, proxy: [502, 429], failure: [rate_limited, unknown] }
  - { tool: order, arguments: { item: d }, proxy: [200], failure: [unavailable, unknown] }
