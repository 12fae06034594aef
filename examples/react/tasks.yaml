version: 1
reset: {run: python3 ../database.py reset}
state: {run: python3 ../database.py state}

tasks:
  - id: add-item
    tier: act-short
    inputs: {email: ada@example.com, password: plum-kettle-42, title: Lantern}
    prompt: Sign in as {{ email }} with {{ password }}, and add the item {{ title }}. Then list the titles of my items.
    script:
      - call: sign_in
        with: {email: "{{ email }}", password: "{{ password }}"}
      - call: add_item
        with: {title: "{{ title }}"}
      - call: list_items
      - answer: "{{ result.data | map(attribute='title') | join(', ') }}"
    walk:
      - fill: {Email: "{{ email }}", Password: "{{ password }}"}
      - click: Sign in
      - fill: {Title: "{{ title }}"}
      - click: Add
      - read: {role: listitem, has: "{{ title }}"}
      - list: listitem
      - answer: "{{ result | map('match', '\\w+') | join(', ') }}"
    expect:
      answer: {lists: [Tent, Lantern]}
      never_saw: [Canoe, access_token]
      changes:
        items: {added: [{title: Lantern, owner_id: 1}]}
