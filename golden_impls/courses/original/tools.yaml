# LearnHouse (learnhouse/learnhouse). The routes name the school by its slug, phase-one, and its id, 1.
version: 1
upstream: http://127.0.0.1:3000

tools:
  list_courses:
    route: GET /api/v1/courses/org_slug/phase-one/page/1/limit/50
    description: List the first 50 courses. To find others, use search_courses.
    result: &courses "{courses: [].{course_id: course_uuid, name: name, description: description}}"

  search_courses:
    route: GET /api/v1/courses/org_slug/phase-one/search?query={words}&limit=50
    description: Find courses by their name, description or tags.
    result: *courses

  get_course:
    route: GET /api/v1/courses/{course_id}/meta
    description: Read a course, with its chapters and lessons in order.
    result: >-
      {name: name, description: description, about: about,
       chapters: chapters[].{name: name, lessons: activities[].{name: name, published: published}}}

  sign_in:
    route: POST /api/auth/login
    description: Sign in. The tools enroll and my_learning then appear.
    when: {not: &signed_in /api/v1/users/session}
    send: form
    body: {username: "{email}", password: "{password}"}
    result: "{signed_in_as: user.email}"
    navigate: /

  my_learning:
    route: GET /api/v1/trail/org/1/trail
    description: List the courses in which I am enrolled, with my progress.
    when: *signed_in
    result: &enrolled >-
      {enrolled: runs[].{course_id: course.course_uuid, name: course.name,
                         lessons: course_total_steps, done: length(steps)}}

  enroll:
    route: POST /api/v1/trail/add_course/{course_id}
    description: Enrol in a course.
    when: *signed_in
    lookup: my_learning  # a first enrolment is refused until this has made the visitor's trail
    result: *enrolled
    navigate: /trail
