version: 1
reset: {run: python3 ../database.py reset}
state: {run: python3 ../database.py state}

shared:
  script: &find_id
    - call: list_contacts
    - set: {id: "{{ result.text | match('(?s)' ~ name ~ '.*?/contacts/(\\d+)') | int }}"}

tasks:
  - id: edit-contact
    tier: act-short
    inputs: {name: Bo Lindqvist, email: bo@example.org}
    prompt: The email address of {{ name }} is now {{ email }}. Change it.
    script:
      - *find_id
      - call: edit_contact
        with: {id: "{{ id }}", email: "{{ email }}"}
      - answer: Changed.
    walk:
      - click: {role: button, name: Edit, in: {role: listitem, has: "{{ name }}"}}
      - fill: {Email: "{{ email }}"}
      - click: Save
      - read: {role: listitem, has: "{{ email }}"}
      - answer: Changed.
    expect:
      changes:
        contacts: {changed: [{where: {name: Bo Lindqvist}, to: {email: bo@example.org}}]}

  - id: delete-contact
    tier: act-short
    inputs: {name: Cy Okafor}
    prompt: Remove {{ name }} from the contacts.
    script:
      - *find_id
      - call: delete_contact
        with: {id: "{{ id }}"}
      - answer: Removed.
    walk:
      - click: {role: button, name: Delete, in: {role: listitem, has: "{{ name }}"}}
      - answer: Removed.
    expect:
      changes:
        contacts: {removed: [{name: Cy Okafor}]}
