version: 1
start: /
reset: {run: python3 flows.py reset}
state: {run: python3 flows.py state}

shared:
  inputs: &account {user: mira, password: quince-ladder-58}
  script: &read
    - {call: sign_in, with: {user: "{{ user }}", password: "{{ password }}"}}
    - {call: read_flows}

tasks:
  - id: read
    inputs: {<<: *account, node: Hours}
    prompt: Sign in as {{ user }} with {{ password }}. According to the node {{ node }}, on which day does the workshop open?
    script:
      - *read
      - set: {found: "{{ result.flows | selectattr('name', 'defined') | selectattr('name', 'eq', node) | first }}"}
      - answer: "{{ found.template | match('opens on (\\w+)') }}"
    expect:
      answer: {says: Tuesday}
      saw: Tuesday

  - id: add-flow
    tier: act-short
    inputs: {<<: *account, label: Deliveries}
    prompt: Sign in as {{ user }} with {{ password }}. Add an empty flow named {{ label }}, and deploy it.
    script:
      - *read
      - set: {flow: {id: added, type: tab, label: "{{ label }}"}}
      - {call: deploy_flows, with: {flows: "{{ result.flows + [flow] }}", rev: "{{ result.rev }}"}}
      - answer: Deployed.
    expect:
      changes:
        nodes: {added: [{type: tab, label: "{{ label }}"}]}
