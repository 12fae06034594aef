version: 1
upstream: http://127.0.0.1:3000
service_name: gitea
login_path: /user/login
usage: true

tools:
  sign_in:
    route: POST /user/login
    description: Sign in. Tools to search, open, comment on and close issues then appear.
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
    input: &issue {type: object, properties: {number: &number {type: integer, description: From search_issues.}}}
    extract: &issue_page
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
    extract: *issue_page
    result: "{title: title, state: state, content: posts[0].text}"
    goal: true

  comment: &comment
    route: POST /{owner}/{repo}/issues/{number}/comments
    description: Comment on an issue.
    when: /user/settings
    # Gitea answers an empty comment with a success, and saves nothing.
    input: {type: object, properties: {number: *number, content: {type: string, minLength: 1}}, required: [content]}
    form_page: /{owner}/{repo}/issues/{number}
    form_selector: "#comment-form"
    success: /{owner}/{repo}/issues/{number}
    errors: {json: errorMessage}
    extract: *issue_page
    result: "{issue: title, state: state, comment: posts[-1]}"
    untrusted_content: true

  close_issue:
    <<: *comment
    description: Close an issue. Returns its state.
    input: *issue
    result: "{issue: title, state: state}"
    fixed: {status: close}
