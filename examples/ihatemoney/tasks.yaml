version: 1
start: /authenticate
reset: {run: python3 database.py reset}
state: {run: python3 database.py state}

shared:
  inputs: &project {project: flat, code: plum-kettle-42}
  script: &sign_in
    call: sign_in
    with: {project: "{{ project }}", password: "{{ code }}"}
  walk: &open_project
    - fill: {Project identifier: "{{ project }}", Private code: "{{ code }}"}
    - click: submit

tasks:
  - id: balance
    inputs: *project
    prompt: Open the project {{ project }} with the code {{ code }}. How much does Cy owe?
    script:
      - *sign_in
      - call: get_balances
      - answer: "{{ (result.balances | last).balance | number | abs }}"
    walk:
      - *open_project
      - read: {role: row, has: Cy, in: {role: complementary}}
      - answer: "{{ result | numbers | last | abs }}"
    expect:
      answer: {number: 22}
      saw: "22.00"

  - id: add-bill
    tier: act-short
    inputs: {<<: *project, what: Lamp, amount: 18, day: 2026-04-01}
    prompt: In the project {{ project }} (code {{ code }}), record that Bo paid {{ amount }} for a {{ what }} on {{ day }}, for everyone.
    script:
      - *sign_in
      - call: add_bill
        with: {date: "{{ day }}", what: "{{ what }}", amount: "{{ amount | string }}", payer: "2", payed_for: ["1", "2", "3"]}
      - answer: Added.
    walk:
      - *open_project
      - click: Add a new bill
      - fill: {"When?": "{{ day }}", "What?": "{{ what }}", "How much?": "{{ amount }}"}
      - select: {"Who paid?": Bo}
      - click: {role: button, name: Submit}
      - answer: Added.
    expect:
      changes:
        bills: {added: [{what: Lamp, amount: 18, date: 2026-04-01, payer: Bo, owers: "Ada,Bo,Cy"}]}

  - id: edit-bill
    tier: act-short
    inputs: {<<: *project, what: Paint, amount: 26}
    prompt: In the project {{ project }} (code {{ code }}), the {{ what }} really cost {{ amount }}. Correct the bill.
    script:
      - *sign_in
      - call: list_bills
      - set: {bill: "{{ result.bills | selectattr('what', 'eq', what) | first }}"}
      - call: edit_bill
        with: {bill_id: "{{ bill.id }}", amount: "{{ amount | string }}"}
      - answer: Corrected.
    walk:
      - *open_project
      - click: {role: link, name: edit, in: {role: row, has: "{{ what }}"}}
      - fill: {"How much?": "{{ amount }}"}
      - click: {role: button, name: Submit}
      - answer: Corrected.
    expect:
      changes:
        bills: {changed: [{where: {what: Paint}, to: {amount: 26}}]}
