version: 1
start: /
reset: {run: python3 forge.py reset}
state: {run: python3 forge.py state}

shared:
  inputs: &account {user: mira, password: quince-ladder-58}
  script: &sign_in {call: sign_in, with: {user_name: "{{ user }}", password: "{{ password }}"}}
  walk: &sign_in_by_hand
    - click: Sign In
    - fill: {Username or Email Address: "{{ user }}", Password: "{{ password }}"}
    - click: {role: button, name: Sign In}
  find: &find
    - {call: search_issues, with: {query: "{{ topic }}"}}
    - set: {issue: "{{ result.issues[0] }}"}
  find_by_hand: &find_by_hand
    - click: {role: link, name: Issues, in: navigation}
    - click: {role: link, name: "{{ topic }}"}

tasks:
  - id: search
    inputs: {<<: *account, topic: gauge}
    prompt: Sign in as {{ user }} with {{ password }}, and find the issue about the {{ topic }}. By how many bar is it off?
    script:
      - *sign_in
      - *find
      - {call: read_issue, with: {owner: "{{ issue.owner }}", repo: "{{ issue.repo }}", number: "{{ issue.number }}"}}
      - answer: "{{ result.posts[0].text | number }}"
    walk:
      - *sign_in_by_hand
      - *find_by_hand
      - read: main
      - answer: "{{ result | match('(\\d+) bar') }}"
    expect:
      answer: {number: 2}
      saw: 2 bar too little

  - id: open-issue
    tier: act-short
    inputs: {<<: *account, repo: workshop, title: The stand wobbles, text: One foot is loose.}
    prompt: Sign in as {{ user }} with {{ password }}. In your repository {{ repo }}, open an issue "{{ title }}" that says "{{ text }}"
    script:
      - *sign_in
      - {call: open_issue, with: {owner: "{{ user }}", repo: "{{ repo }}", title: "{{ title }}", content: "{{ text }}"}}
      - answer: Opened.
    walk:
      - *sign_in_by_hand
      - click: {role: link, name: "{{ user }}/{{ repo }}", nth: 0}
      - click: {role: link, name: Issues, in: main}
      - click: New Issue
      - fill: {Title: "{{ title }}", Leave a comment: "{{ text }}"}
      - click: Create Issue
      - read: {role: heading, has: "{{ title }}"}
      - answer: Opened.
    expect:
      changes:
        issues: {added: [{title: "{{ title }}", content: "{{ text }}", author: "{{ user }}", closed: 0}]}

  - id: comment-and-close
    tier: act-long
    inputs: {<<: *account, topic: brake pads, text: They came today.}
    prompt: Sign in as {{ user }} with {{ password }}. Comment "{{ text }}" on the issue about {{ topic }}, and close it.
    script:
      - *sign_in
      - *find
      - {call: comment, with: {owner: "{{ issue.owner }}", repo: "{{ issue.repo }}", number: "{{ issue.number }}", content: "{{ text }}"}}
      - {call: close_issue, with: {owner: "{{ issue.owner }}", repo: "{{ issue.repo }}", number: "{{ issue.number }}"}}
      - answer: Closed.
    walk:
      - *sign_in_by_hand
      - *find_by_hand
      - fill: {Leave a comment: "{{ text }}"}
      - click: Close with Comment
      - read: {text: closed this issue}
      - answer: Closed.
    expect:
      changes:
        comments: {added: [{issue: 2, content: "{{ text }}", author: "{{ user }}"}]}
        issues: {changed: [{where: {id: 2}, to: {closed: 1}}]}
