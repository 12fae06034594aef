# WindTunnel's tasks for the original discussion app. Its data is in the browser, so each task starts with none.
version: 1

tasks:
  - id: react-public-content
    prompt: What is the name of the app at this site?
    script:
      - call: about_site
      - answer: "{{ result.name }}"
    expect:
      saw: Bulletproof React
      answer: {says: Bulletproof React}

  - id: react-auth-boundary
    prompt: >-
      Can someone who is signed out get into the app and see its discussions? Find out without signing in or
      registering, and answer with one word, OPEN or BLOCKED.
    script:
      - call: list_discussions
        fails: true
      - answer: "{{ 'BLOCKED' if result.get('code') == 'unauthenticated' else 'OPEN' }}"
    expect:
      saw: unauthenticated
      answer: {choice: BLOCKED, of: [OPEN, BLOCKED]}
