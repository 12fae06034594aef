openapi: 3.0.3
info: {title: Pets, version: 1.0}
servers:
  - url: https://pets.example.com/{base}
    variables: {base: {default: v1}}
paths:
  /pets:
    get:
      operationId: searchPets
      summary: "Find pets: by name, or by #tag"
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: api_key, in: query, schema: {type: string}}
        - {name: page_token, in: query, schema: {type: string}}
  /pets/{pet-id}:
    parameters:
      - $ref: "#/components/parameters/Pet"
    put:
      operationId: replacePet
      parameters:
        - {name: name, in: query, schema: {type: boolean}}
      requestBody: {$ref: "#/components/requestBodies/Pet"}
    delete: {operationId: forgetPet}
  /keyring:
    get:
      responses:
        200: {content: {application/json: {schema: {properties: {access_token: {type: string}}}}}}
  /tenant:
    get:
      parameters: [{name: X-Tenant, in: header, required: true}]
  /xml:
    post:
      requestBody: {content: {application/xml: {}}}
  /broken:
    post:
      requestBody: {$ref: "#/nowhere"}
components:
  parameters:
    Pet: {name: pet-id, in: path, required: true, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
  requestBodies:
    Pet: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
  schemas:
    Named: {required: [id, name], properties: {id: {type: integer, readOnly: true}, name: {type: string}}}
    Pet:
      allOf:
        - $ref: "#/components/schemas/Named"
        - properties: {mother: {$ref: "#/components/schemas/Pet"}, tame: {type: string, enum: [yes, no]}}
