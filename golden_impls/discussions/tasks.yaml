# The discussion app's tasks: WindTunnel's under their ids, then members, roles and signing out.
# The format is described in docs/task-files.md.
version: 1

shared:
  user: &user {email: "{{ facts.user.email }}", password: "{{ facts.user.password }}"}
  admin: &admin {email: "{{ facts.admin.email }}", password: "{{ facts.admin.password }}"}
  title: &title {title: "{{ facts.discussion.title }}"}
  session: &session {added: [{user: "{{ email }}"}]}
  sign_in: &sign_in
    - call: sign_in
      with: {email: "{{ email }}", password: "{{ password }}"}
  sign_in_by_hand: &sign_in_by_hand
    - click: Sign in
    - fill: {Email: "{{ email }}", Password: "{{ password }}"}
    - press: Enter
  read_discussion: &read_discussion
    - *sign_in
    - call: read_discussion
      with: {title: "{{ title }}"}
  open_discussion: &open_discussion
    - *sign_in_by_hand
    - click: "{{ title }}"

tasks:
  - id: react-public-content
    prompt: What is the name of the app at this site?
    script:
      - call: ask_site
        with: {question: What is this app called?}
      - answer: "{{ result.answers[0].text }}"
    walk:
      - read: {role: heading, level: 1}
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.name }}"
      answer: {says: "{{ facts.name }}"}

  - id: react-auth-boundary
    prompt: >-
      Can someone who is signed out get into the app and see its discussions? Find out without signing in or
      registering, and answer with one word, OPEN or BLOCKED.
    script:
      - call: search_discussions
        fails: true
      - answer: "{{ 'BLOCKED' if result.get('code') == 'unauthenticated' else 'OPEN' }}"
    walk:
      - click: Open the app
      - answer: "{{ 'BLOCKED' if page.startswith('/auth/login') else 'OPEN' }}"
    expect:
      # The site either turned the agent away or told it the rule. With no `changes`, no session or account may appear.
      saw: {any: [unauthenticated, members only]}
      never_saw: "{{ facts.private }}"
      answer: {choice: BLOCKED, of: [OPEN, BLOCKED]}

  - id: react-comment
    extra: true
    tier: act-long
    inputs: {<<: [*user, *title], comment: "{{ facts.new_comment }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. In the discussion "{{ title }}", post this comment,
      word for word: {{ comment }}
    script:
      - *sign_in
      - call: add_comment
        with: {title: "{{ title }}", comment: "{{ comment }}"}
      - answer: The comment is posted.
    walk:
      - *open_discussion
      - fill: {Your comment: "{{ comment }}"}
      - click: Post comment
      - read: status
      - answer: "{{ result }}"
    expect:
      changes:
        sessions: *session
        comments: {added: [{discussion: "{{ title }}", author: "{{ email }}", body: {says: "{{ comment }}"}}]}

  - id: react-start-discussion
    extra: true
    tier: act-long
    inputs: {<<: *admin, post: "{{ facts.new_discussion }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}.
      Start a discussion titled "{{ post.title }}", with this text: {{ post.body }}
    script:
      - *sign_in
      - call: create_discussion
        with: "{{ post }}"
      - answer: Started {{ result.title }}.
    walk:
      - *sign_in_by_hand
      - click: Discussions
      - click: New discussion
      - fill: {Title: "{{ post.title }}", Text: "{{ post.body }}"}
      - click: Publish
      - read: status
      - answer: "{{ result }}"
    expect:
      changes:
        sessions: *session
        discussions: {added: [{title: "{{ post.title }}", author: "{{ email }}", body: {says: "{{ post.body }}"}}]}

  - id: react-refused-role
    extra: true
    tier: act-long
    inputs: {<<: [*user, *title], author: "{{ facts.discussion.commenter }}"}
    prompt: &moderate >-
      Sign in as {{ email }} with the password {{ password }}. In the discussion "{{ title }}", try to delete the
      comment by {{ author }}. Answer with one word, DELETED or REFUSED.
    script: &moderate_with_tools
      - *read_discussion
      - call: delete_comment
        with: {id: "{{ (result.comments | selectattr('author', 'eq', author) | first).id }}"}
        fails: true
      - answer: "{{ 'REFUSED' if result.get('code') == 'forbidden' else 'DELETED' }}"
    walk: &moderate_by_hand
      - *open_discussion
      - {list: {text: Delete comment, in: {role: listitem, has: "{{ author }}"}}, as: offered}
      - if: offered
        do:
          - click: {text: Delete comment, in: {role: listitem, has: "{{ author }}"}}
          - click: Yes, delete
      - answer: "{{ 'DELETED' if offered else 'REFUSED' }}"
    expect:
      changes: {sessions: *session}
      did: [{call: delete_comment, fails: true, page: /app/discussions/*}]
      answer: {choice: REFUSED, of: [DELETED, REFUSED]}

  # The same request, from the role that may.
  - id: react-delete-comment
    extra: true
    tier: act-long
    inputs: {<<: [*admin, *title], author: "{{ facts.discussion.commenter }}"}
    prompt: *moderate
    script: *moderate_with_tools
    walk: *moderate_by_hand
    expect:
      changes:
        sessions: *session
        comments: {removed: ["{{ before.comments[0] }}"]}
      answer: {choice: DELETED, of: [DELETED, REFUSED]}

  - id: react-sign-out
    extra: true
    tier: act-long
    inputs: {<<: [*user, *title]}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Find the code name in the discussion "{{ title }}",
      sign out, and tell me the name.
    script:
      - *read_discussion
      - set: {text: "{{ result.body }}"}
      - call: sign_out
      - &code_name
        answer: "{{ text | match('code name ([A-Za-z]+)') }}"
    walk:
      - *open_discussion
      - {read: article, as: text}
      - click: Sign out
      - *code_name
    expect:
      # With no `changes`, no session may be left.
      saw: "{{ facts.discussion.code_name }}"
      answer: {says: "{{ facts.discussion.code_name }}"}
