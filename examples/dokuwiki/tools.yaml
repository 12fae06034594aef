version: 1
upstream: http://127.0.0.1:8081
service_name: dokuwiki
usage: true

tools:
  sign_in:
    route: POST /doku.php
    description: Sign in. A tool to edit pages then appears.
    when: {not: &signed_in {page: /doku.php?do=index, selector: li.action.logout}}
    input: {type: object, properties: {u: {type: string}, p: {type: string}}, required: [u, p]}
    rename: {user: u, password: p}
    form_page: /doku.php?do=login
    form_selector: "#dw__login"
    success: redirect
    errors: div.error
    extract: {user: li.user bdi}

  search:
    route: GET /doku.php?do=search&q={query}
    description: Find pages by their words.
    extract:
      pages: {each: .search_fullpage_result, page: a@title, snippet: .snippet}
    untrusted_content: true

  get_version:
    route: GET /doku.php?do=revisions&id={page}
    description: Get the version that edit_page needs. Call it before read_page.
    extract: {version: "[name='rev2[]']@value"}

  # Unlike do=edit, do=source takes no lock.
  read_page:
    route: GET /doku.php?do=source&id={page}
    description: Read a page's wiki text.
    extract: {text: "#wiki__text"}
    errors: .mode_denied .page h1
    untrusted_content: true

  edit_page:
    route: POST /doku.php?id={page}
    description: Replace a page's whole text. It fails if someone has saved the page since you read it.
    when: *signed_in
    input:
      type: object
      properties:
        wikitext: {type: string, minLength: 1}  # empty text would delete the page
        # The form's own version is always the latest, and would pass the conflict check. So would 0.
        date: {type: string, pattern: "^[1-9][0-9]*$", description: From get_version.}
        summary: {type: string}
      required: [wikitext, date]
    rename: {text: wikitext, version: date}
    fixed: {"do[save]": "1"}
    form_page: /doku.php?do=edit&id={page}
    form_selector: "#dw__editform"
    success: redirect
    errors: div.error, .mode_conflict .page h1, .mode_denied .page h1, .mode_locked .page h1
    extract: {saved: .pageId}
    goal: true
