version: 1
upstream: http://127.0.0.1:1880
service_name: node-red
usage: true

values:
  token: {local_storage: auth-tokens, json: access_token}  # where the editor keeps it
headers:
  Authorization: Bearer {token}
  Node-RED-API-Version: v2  # this version has `rev`

tools:
  sign_in:
    route: POST /auth/token
    description: Sign in. Tools for the flows then appear.
    when: {not: {value: token}}
    send: form
    body: {client_id: node-red-editor, grant_type: password, scope: "", username: "{user}", password: "{password}"}
    save: {local_storage: auth-tokens, value: "@"}
    result: "{signed_in: `true`}"

  read_flows:
    route: GET /flows
    description: Read every flow's nodes, and the revision that deploy_flows needs.
    when: {value: token}

  deploy_flows:
    route: POST /flows
    description: Replace all flows, and restart them. It fails if someone has deployed since you read them.
    when: {value: token}
    input:
      type: object
      properties:
        flows: {type: array, items: {type: object}, description: "All nodes from read_flows, with your changes. One that you leave out is deleted."}
        rev: {type: string, description: From read_flows.}
      required: [flows, rev]
    confirm: Deploy {flows.length} nodes, in place of all present flows?
    consequential: true
    goal: true
