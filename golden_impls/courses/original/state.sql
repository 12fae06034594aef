-- The records that tasks.yaml compares, as one JSON object.
SELECT json_build_object(
  'courses', (SELECT json_agg(course) FROM course),
  'lessons', (SELECT json_agg(activity) FROM activity),
  'enrolments', (
    SELECT coalesce(json_agg(json_build_object('id', run.id, 'email', email, 'course', course.name)), '[]')
    FROM trailrun run JOIN course ON course.id = course_id JOIN "user" ON "user".id = user_id));
