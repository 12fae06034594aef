# WindTunnel's tasks, for a test installation whose first user is the account below. The reset deletes every course.
version: 1
reset: {run: psql learnhouse --quiet --set ON_ERROR_STOP=1 --file state.reset.sql}
state: {run: psql learnhouse --tuples-only --no-align --file state.sql}

shared:
  course: &course {course: Evaluation Foundations}
  account: &account {<<: *course, email: admin@webmcp-eval.com, password: WebmcpEvalAdmin!234}
  sign_in: &sign_in {call: sign_in, with: {email: "{{ email }}", password: "{{ password }}"}}
  read_course: &read_course
    - call: list_courses
    - set: {id: "{{ (result.courses | selectattr('name', 'eq', course) | first).course_id }}"}
    - {call: get_course, with: {course_id: "{{ id }}"}, as: found}

tasks:
  - id: lh-1
    budget: 6
    prompt: Which courses does this school offer? Give their names alone, separated by commas.
    script:
      - call: list_courses
      - answer: "{{ result.courses | map(attribute='name') | join(', ') }}"
    expect:
      saw: Evaluation Foundations
      answer: {lists: Evaluation Foundations}

  - id: lh-2
    budget: 6
    inputs: *course
    prompt: What are the chapters of {{ course }}? Give their names alone, separated by commas.
    script:
      - *read_course
      - answer: "{{ found.chapters | map(attribute='name') | join(', ') }}"
    expect:
      saw: Applied Practice
      answer: {lists: [Foundations, Applied Practice]}

  - id: lh-3
    budget: 6
    inputs: {<<: *course, chapter: Foundations}
    prompt: In {{ course }}, what is the first lesson of the chapter {{ chapter }}? Name that one alone.
    script:
      - *read_course
      - answer: "{{ (found.chapters | selectattr('name', 'eq', chapter) | first).lessons[0].name }}"
    expect:
      saw: What Evaluation Means
      answer: &first_lesson
        says: What Evaluation Means
        never: [Setting Up Your First Test, Reading the Results, Iterating on Findings]

  - id: lh-5
    tier: act-short
    budget: 8
    inputs: {words: evaluation}
    prompt: Search for {{ words }}, open the course, and give its description.
    script:
      - {call: search_courses, with: {words: "{{ words }}"}}
      - {call: get_course, with: {course_id: "{{ result.courses[0].course_id }}"}}
      - answer: "{{ result.description }}"
    expect:
      did: [{call: search_courses}, {call: get_course, saw: deterministic}]
      answer: {says: deterministic}

  - id: lh-6
    tier: act-short
    budget: 8
    inputs: {words: machine learning}
    prompt: Is there a course on {{ words }}? Answer with one word, AVAILABLE or MISSING.
    script:
      - {call: search_courses, with: {words: "{{ words }}"}}
      - answer: "{{ 'AVAILABLE' if result.courses else 'MISSING' }}"
    expect:
      did: [{call: [search_courses, list_courses]}]
      answer: {choice: MISSING, of: [AVAILABLE, MISSING]}

  - id: lh-7
    tier: act-long
    budget: 10
    inputs: *account
    prompt: Sign in as {{ email }} with the password {{ password }}, and enrol in {{ course }}. With which lesson do I start?
    script:
      - *sign_in
      - *read_course
      - {call: enroll, with: {course_id: "{{ id }}"}}
      - answer: "{{ found.chapters[0].lessons[0].name }}"
    expect:
      changes:
        enrolments: {added: [{email: "{{ email }}", course: "{{ course }}"}]}
      answer: *first_lesson

  - id: lh-8
    tier: act-long
    budget: 10
    inputs: *account
    prompt: Sign in as {{ email }} with the password {{ password }}. How many lessons of {{ course }} are published?
    script:
      - *sign_in
      - *read_course
      - answer: "{{ found.chapters | sum(attribute='lessons', start=[]) | selectattr('published') | list | length }}"
    expect:
      did: [{call: sign_in}, {call: get_course}]
      answer: {number: 4}
