version: 1
upstream: http://127.0.0.1:3000
service_name: gitea
login_path: /user/login
usage: true

tools:
  sign_in:
    route: POST /user/login
    description: Sign in.
    when: {not: /user/settings}
    input: {type: object, properties: {user_name: {type: string}, password: {type: string}}, required: [user_name, password]}
    form_page: /user/login
    success: redirect
    errors: .flash-error
    extract: {user: ".user-menu .header strong"}

  search_issues:
    route: GET /issues/search?q={query}&state=all
    description: Find issues by their words, in all repositories.
    when: /user/settings
    result: "{issues: [].{owner: repository.owner, repo: repository.name, number: number, title: title, state: state}}"
    untrusted_content: true

  read_issue:
    route: GET /{owner}/{repo}/issues/{number}
    description: Read an issue and its comments.
    input: {type: object, properties: {number: {type: integer}}}
    extract:
      title: "#issue-title-display h1"
      state: .issue-state-label
      posts: {each: .timeline-item.comment:has(.raw-content), author: .author, text: .raw-content@textContent}
    untrusted_content: true

  open_issue:
    route: POST /{owner}/{repo}/issues/new
    description: Open an issue.
    when: /user/settings
    input: {type: object, properties: {title: {type: string}, content: {type: string}}, required: [title]}
    form_page: /{owner}/{repo}/issues/new
    form_selector: "#new-issue"
    success: redirect
    errors: {json: errorMessage}
    result: "{page: redirect}"
    goal: true

  comment: &comment
    route: POST /{owner}/{repo}/issues/{number}/comments
    description: Comment on an issue.
    when: /user/settings
    # Gitea answers an empty comment with a success, and saves nothing.
    input: {type: object, properties: {number: {type: integer}, content: {type: string, minLength: 1}}, required: [content]}
    form_page: /{owner}/{repo}/issues/{number}
    form_selector: "#comment-form"
    success: /{owner}/{repo}/issues/{number}
    errors: {json: errorMessage}
    result: "{page: redirect}"

  close_issue:
    <<: *comment
    description: Close an issue.
    input: {type: object, properties: {number: {type: integer}}}
    fixed: {status: close}
