# For another WordPress site, change only `upstream`. `?rest_route=` works with every kind of permalink.
version: 1
upstream: http://127.0.0.1:8081
service_name: wordpress
login_path: /wp-login.php
usage: true

values:
  nonce: {fetch: "/wp-admin/admin-ajax.php?action=rest-nonce"}  # only those who are signed in get one
headers: {X-WP-Nonce: "{nonce}"}

tools:
  search_posts:
    route: GET /?rest_route=/wp/v2/posts&search={query}
    description: Find published posts by their words.
    result: "{posts: [].{id: id, title: title.rendered, date: date, excerpt: excerpt.rendered}}"
    untrusted_content: true

  read_post:
    route: GET /?rest_route=/wp/v2/posts/{id}
    description: Read a post.
    input: &post {type: object, properties: {id: &id {type: integer, description: From search_posts.}}, required: [id]}
    result: "{title: title.rendered, date: date, url: link, html: content.rendered}"
    untrusted_content: true

  add_comment:
    route: POST /wp-comments-post.php
    description: Comment on a post. Unless you are signed in, give a name and an email. It may wait for approval.
    input:
      type: object
      properties: {id: *id, text: {type: string}, name: {type: string}, email: {type: string}}
      required: [id, text]
    send: form
    body: {comment_post_ID: "{id}", comment: "{text}", author: "{name}", email: "{email}"}
    success: redirect
    errors: .wp-die-message
    extract: {commented_on: title, notice: .comment-awaiting-moderation}
    goal: true

  sign_in:
    route: POST /wp-login.php
    description: Sign in. Tools for writing posts then appear.
    when: {not: {value: nonce}}
    input: {type: object, properties: {user: {type: string}, password: {type: string}}, required: [user, password]}
    send: form
    body: {log: "{user}", pwd: "{password}", redirect_to: /}  # opening the dashboard would create an empty draft
    success: redirect
    errors: "#login_error"
    extract: {site: title, user: "#wp-admin-bar-my-account .display-name"}

  create_draft:
    route: POST /?rest_route=/wp/v2/posts
    description: Save a new post as a draft.
    when: {value: nonce}
    input:
      type: object
      properties: &text {title: {type: string}, content: {type: string, description: "HTML, with WordPress's block comments."}}
      required: [title, content]
    fixed: {status: draft}
    result: &saved "{id: id, title: title.raw, status: status, url: link}"
    goal: true

  read_source:
    route: GET /?rest_route=/wp/v2/posts/{id}&context=edit
    description: Read a post's source, and the version that edit_post needs.
    when: {value: nonce}
    input: *post
    # The time alone would miss a second edit within one second.
    result: >-
      {title: title.raw, content: content.raw, status: status,
       version: join('/', [modified, to_string(_links."version-history"[0].count)])}
    untrusted_content: true

  edit_post:
    route: POST /?rest_route=/wp/v2/posts/{id}
    description: Replace a post's title or its whole content. It fails if someone has saved the post since you read it.
    when: {value: nonce}
    input: {type: object, properties: {id: *id, <<: *text}, required: [id]}
    lookup: read_source
    unchanged: [version]
    result: *saved
    goal: true
