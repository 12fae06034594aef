# Tools for the Vite app of alan2207/bulletproof-react, built with VITE_APP_API_URL=/api.
# Its API is a service worker, which no request gets past, so the tools that use it are client tools.
version: 1
upstream: http://127.0.0.1:3000
script: tools.js
tools:
  about_site:
    route: GET /
    description: Give this site's name, and what it says that it is.
    extract: {name: title, description: "meta[name=description]@content"}
  list_discussions:
    client: true
    description: List the discussions of the visitor's team, ten to a page.
    input: {type: object, properties: {page: {type: integer, minimum: 1, default: 1}}}
    read_only: true
    untrusted_content: true
  read_discussion:
    client: true
    description: Read a discussion, by its id from list_discussions, with a page of ten comments.
    input:
      type: object
      properties: {id: {type: string, pattern: '^[\w-]+$'}, page: {type: integer, minimum: 1, default: 1}}
      required: [id]
    read_only: true
    untrusted_content: true
  add_comment:
    client: true
    description: Comment on a discussion, by its id from list_discussions.
    input:
      type: object
      properties: {id: {type: string}, comment: {type: string, minLength: 1}}
      required: [id, comment]
    consequential: true
    preview: read_discussion
    confirm: Post "{comment}" in the discussion "{title}"?
    navigate: /app/discussions/{id}
