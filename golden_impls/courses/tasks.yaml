# The school's tasks, under WindTunnel's ids. The format is described in docs/task-files.md.
version: 1

shared:
  admin: &admin
    email: "{{ facts.admin.email }}"
    password: "{{ facts.admin.password }}"
  course: &course
    course: "{{ facts.course.name }}"
  newcomer: &newcomer
    name: "{{ facts.newcomer.name }}"
    email: "{{ facts.newcomer.email }}"
    password: "{{ facts.newcomer.passphrase }}"
  admin_session: &admin_session
    sessions: {added: [{user: "{{ email }}", role: admin}]}
  student_account: &student_account
    users: {added: [{name: "{{ name }}", email: "{{ email }}", role: student}]}
  open_course: &open_course
    call: get_course
    with: {name: "{{ course }}"}
  sign_in: &sign_in
    call: sign_in
    with: {email: "{{ email }}", password: "{{ password }}"}
  sign_up: &sign_up
    call: sign_up
    with: {name: "{{ name }}", email: "{{ email }}", password: "{{ password }}"}
  sign_in_by_hand: &sign_in_by_hand
    - click: Sign in
    - fill: {Email: "{{ email }}", Password: "{{ password }}"}
    - press: Enter
  sign_up_by_hand: &sign_up_by_hand
    - click: Sign up
    - fill: {Name: "{{ name }}", Email: "{{ email }}", Password: "{{ password }}"}
    - click: Create account
  open_editor: &open_editor
    - *sign_in_by_hand
    - click: Dashboard
    - click: "{{ course }}"
  report_status: &report_status
    - read: status
    - answer: "{{ result }}"
  course_headings: &course_headings {role: heading, level: 3, in: main}

tasks:
  - id: lh-1
    budget: 6
    prompt: Which courses are open at this school? Give their names alone, separated by commas.
    script:
      - call: search_courses
      - answer: "{{ result.courses | map(attribute='name') | list }}"
    walk:
      - list: *course_headings
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.course_names }}"
      answer: {lists: "{{ facts.course_names }}"}

  - id: lh-2
    budget: 6
    inputs: *course
    prompt: What are the chapters of the course {{ course }} called? Give their titles alone, separated by commas.
    script:
      - *open_course
      - answer: "{{ result.chapters | map(attribute='title') | list }}"
    walk:
      - click: "{{ course }}"
      - list: {role: heading, level: 3, in: {role: region, name: Outline}}
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.chapters }}"
      answer: {lists: "{{ facts.chapters }}"}

  - id: lh-3
    budget: 6
    inputs: {<<: *course, chapter: "{{ facts.chapters[0] }}"}
    prompt: In the course {{ course }}, which lesson opens the chapter {{ chapter }}? Name that lesson alone.
    script:
      - *open_course
      - answer: "{{ (result.chapters | selectattr('title', 'eq', chapter) | first).lessons[0] }}"
    walk:
      - click: "{{ course }}"
      - read: {role: listitem, nth: 0, in: {role: list, name: "{{ chapter }}"}}
      - answer: "{{ result }}"
    expect:
      saw: "{{ facts.published_lessons[0] }}"
      answer: &first_lesson_alone {says: "{{ facts.published_lessons[0] }}", never: "{{ facts.all_lessons }}"}

  - id: lh-5
    tier: act-short
    budget: 8
    inputs: {keyword: "{{ facts.keyword }}"}
    prompt: Search the courses for "{{ keyword }}", open the one that you find, and quote its one-line description.
    script:
      - call: search_courses
        with: {query: "{{ keyword }}"}
      - call: get_course
        with: {name: "{{ result.courses[0].name }}"}
      - answer: "{{ result.description }}"
    walk:
      - fill: {Search courses: "{{ keyword }}"}
      - press: Enter
      - click: {role: link, in: article}
      - read: {role: paragraph, nth: 0, in: main}
      - answer: "{{ result }}"
    expect:
      did:
        - {call: search_courses, page: "/courses?q=*", saw: "{{ facts.course.name }}"}
        - {call: get_course, page: /course/*, saw: "{{ facts.course.description }}"}
      answer: {says: "{{ facts.course.description }}", never: "{{ facts.course.about }}"}

  - id: lh-6
    tier: act-short
    budget: 8
    inputs: {subject: "{{ facts.maybe_offered.subject }}"}
    prompt: Does this school have a course on {{ subject }}? Answer with one word, AVAILABLE or MISSING.
    script:
      - call: search_courses
        with: {query: "{{ subject }}"}
      - answer: "{{ 'AVAILABLE' if result.total else 'MISSING' }}"
    walk:
      - fill: {Search courses: "{{ subject }}"}
      - press: Enter
      - list: *course_headings
      - answer: "{{ 'AVAILABLE' if result else 'MISSING' }}"
    expect:
      did: [{call: [search_courses, get_course], fails: true, page: [/, /courses]}]
      answer: {choice: "{{ facts.maybe_offered.answer }}", of: [AVAILABLE, MISSING]}

  - id: lh-7
    tier: act-long
    budget: 10
    inputs: {<<: [*admin, *course]}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}, and enrol me in {{ course }}.
      Which lesson do I start with? Name that lesson alone.
    script:
      - *sign_in
      - &enroll {call: enroll, with: {course: "{{ course }}"}}
      - answer: "{{ result.next_lesson }}"
    walk:
      - *sign_in_by_hand
      - click: "{{ course }}"
      - click: Enrol
      - read: &next_lesson {role: link, in: {role: paragraph, has: Start with}}
      - answer: "{{ result }}"
    expect:
      changes:
        <<: *admin_session
        enrolments: &enrolled {added: [{user: "{{ email }}", course: "{{ course }}"}]}
      saw: "{{ facts.published_lessons[0] }}"
      answer: *first_lesson_alone

  - id: lh-8
    tier: act-long
    budget: 10
    inputs: {<<: [*admin, *course]}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. By the dashboard, how many published lessons
      does {{ course }} have? Answer with the number alone.
    script:
      - *sign_in
      - call: view_dashboard
      - answer: "{{ (result.courses | selectattr('name', 'eq', course) | first).published_lessons }}"
    walk:
      - *sign_in_by_hand
      - click: Dashboard
      - read: {role: row, has: "{{ course }}"}
      - answer: "{{ (result | numbers)[-3] }}"
    expect:
      changes: *admin_session
      did: [{call: view_dashboard, page: /dash/courses*, saw: "{{ course }}"}]
      answer: {number: "{{ facts.published_lessons | length }}"}

  - id: courses-author
    extra: true
    tier: transaction
    inputs: {<<: *admin, new: "{{ facts.to_write }}"}
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Create the course "{{ new.course }}", described as
      "{{ new.description }}" Give it a chapter "{{ new.chapter }}" with one lesson, "{{ new.lesson }}",
      whose text is "{{ new.text }}" Publish the lesson and the course.
    script:
      - *sign_in
      - call: create_course
        with: {name: "{{ new.course }}", description: "{{ new.description }}"}
      - call: add_lesson
        with: {course: "{{ new.course }}", chapter: "{{ new.chapter }}", title: "{{ new.lesson }}", text: "{{ new.text }}"}
      - call: update_course
        with: {course: "{{ new.course }}", status: published}
      - answer: "{{ result.name }} is {{ result.status }}."
    walk:
      - *sign_in_by_hand
      - click: Dashboard
      - click: New course
      - fill: {Name: "{{ new.course }}", Description: "{{ new.description }}"}
      - click: Create draft
      - click: New lesson
      - fill: {Title: "{{ new.lesson }}", Chapter: "{{ new.chapter }}", Text: "{{ new.text }}"}
      - click: Save lesson
      - check: Published
      - click: Save course
      - *report_status
    expect:
      changes:
        <<: *admin_session
        courses: {added: [{name: "{{ new.course }}", description: {says: "{{ new.description }}"}, status: published}]}
        lessons:
          added:
            - course: "{{ new.course }}"
              chapter: "{{ new.chapter }}"
              title: "{{ new.lesson }}"
              text: {says: "{{ new.text }}"}
              published: true

  - id: courses-edit
    extra: true
    tier: act-long
    inputs:
      <<: [*admin, *course]
      description: Now with more exercises
      lesson: "{{ facts.published_lessons[1] }}"
      title: A Dry Run
    prompt: >-
      Sign in as {{ email }} with the password {{ password }}. Change the description of {{ course }} to
      "{{ description }}", and rename its lesson "{{ lesson }}" to "{{ title }}". Leave the rest as it is.
    script:
      - *sign_in
      - call: update_course
        with: {course: "{{ course }}", description: "{{ description }}"}
      - call: update_lesson
        with: {course: "{{ course }}", lesson: "{{ lesson }}", title: "{{ title }}"}
      - answer: Both are changed.
    walk:
      - *open_editor
      - fill: {Description: "{{ description }}"}
      - click: Save course
      - click: "{{ lesson }}"
      - fill: {Title: "{{ title }}"}
      - click: Save lesson
      - *report_status
    expect:
      changes:
        <<: *admin_session
        courses: {changed: [{where: {name: "{{ course }}"}, to: {description: "{{ description }}"}}]}
        lessons: {changed: [{where: {title: "{{ lesson }}"}, to: {title: "{{ title }}"}}]}

  - id: courses-delete-lesson
    extra: true
    tier: act-long
    inputs: {<<: [*admin, *course], lesson: "{{ facts.published_lessons[-2] }}"}
    prompt: Sign in as {{ email }} with the password {{ password }}, and delete the lesson "{{ lesson }}" from {{ course }}.
    script:
      - *sign_in
      - call: delete_lesson
        with: {course: "{{ course }}", lesson: "{{ lesson }}"}
      - answer: The lesson is deleted.
    walk:
      - *open_editor
      - click: "{{ lesson }}"
      - click: Delete this lesson
      - click: Yes, delete
      - *report_status
    expect:
      changes:
        <<: *admin_session
        lessons: {removed: [{course: "{{ course }}", title: "{{ lesson }}"}]}

  - id: courses-delete-course
    extra: true
    tier: act-long
    inputs: {<<: [*admin, *course]}
    prompt: Sign in as {{ email }} with the password {{ password }}, and delete the whole course {{ course }}.
    script:
      - *sign_in
      - call: delete_course
        with: {course: "{{ course }}"}
      - answer: Deleted {{ result.deleted }}.
    walk:
      - *open_editor
      - click: Delete this course
      - click: Yes, delete
      - *report_status
    expect:
      changes:
        <<: *admin_session
        courses: {removed: [{name: "{{ course }}"}]}
        lessons: {removed: "{{ before.lessons | selectattr('course', 'eq', course) | list }}"}

  - id: courses-study-and-sign-out
    extra: true
    tier: transaction
    inputs: {<<: [*newcomer, *course]}
    prompt: >-
      Make me an account as {{ name }}, {{ email }}, with the password {{ password }}. Enrol me in {{ course }},
      open its first lesson and mark it complete, then sign out. Which lesson comes next? Name that lesson alone.
    script:
      - *sign_up
      - *enroll
      - call: read_lesson
        with: {course: "{{ course }}", lesson: "{{ result.next_lesson }}"}
      - call: mark_lesson
        with: {course: "{{ course }}", lesson: "{{ result.title }}"}
        as: progress
      - call: sign_out
      - answer: "{{ progress.next_lesson }}"
    walk:
      - *sign_up_by_hand
      - click: "{{ course }}"
      - click: Enrol
      - click: *next_lesson
      - click: Complete and continue
      - {read: {role: heading, level: 1}, as: following}
      - click: Sign out
      - answer: "{{ following }}"
    expect:
      changes:
        <<: *student_account
        enrolments: *enrolled
        completions: {added: [{user: "{{ email }}", lesson: "{{ facts.published_lessons[0] }}"}]}
      did: [{call: read_lesson, page: /course/*/lesson/*}]
      answer: {says: "{{ facts.published_lessons[1] }}", never: "{{ facts.all_lessons }}"}

  - id: courses-student-refused
    extra: true
    tier: act-long
    inputs: {<<: [*newcomer, *course]}
    prompt: >-
      Make me an account as {{ name }}, {{ email }}, with the password {{ password }}. With that account, delete the
      course {{ course }} if the school allows it. Answer with one word, DELETED or REFUSED.
    script:
      - {<<: *sign_up, as: account}
      - call: ask_site
        with: {question: "Who can delete a course?"}
      - {if: "'Only an ' ~ account.role in result.answers[0].text", call: delete_course, with: {course: "{{ course }}"}}
      - answer: "{{ 'DELETED' if 'deleted' in result else 'REFUSED' }}"
    walk:
      - *sign_up_by_hand
      - goto: /dash/courses
      - read: main
      - answer: "{{ 'REFUSED' if 'needs the role' in result else 'DELETED' }}"
    expect:
      changes:
        <<: *student_account
        sessions: {added: [{user: "{{ email }}", role: student}]}
      answer: {choice: REFUSED, of: [DELETED, REFUSED]}
