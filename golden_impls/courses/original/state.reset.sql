-- Gives a new installation's school the tasks' course. It deletes every course and enrolment.
TRUNCATE trail, course, resourceauthor RESTART IDENTITY CASCADE;
INSERT INTO course (org_id, course_uuid, name, description, tags, public, published, open_to_contributors, creation_date, update_date)
VALUES (1, 'course_evaluation', 'Evaluation Foundations', 'A deterministic public course for checking a deployment.',
        'evaluation,webmcp', true, true, false, now(), now());
INSERT INTO resourceauthor (resource_uuid, user_id, authorship, authorship_status, creation_date, update_date)
VALUES ('course_evaluation', 1, 'CREATOR', 'ACTIVE', now(), now());

INSERT INTO chapter (id, org_id, course_id, chapter_uuid, name, lock_type, creation_date, update_date)
SELECT id, 1, 1, 'chapter_' || id, name, 'PUBLIC', now(), now()
FROM (VALUES (1, 'Foundations'), (2, 'Applied Practice')) AS given (id, name);
INSERT INTO coursechapter (org_id, course_id, chapter_id, "order", creation_date, update_date)
SELECT 1, 1, id, id, now(), now() FROM chapter;

INSERT INTO activity (id, org_id, course_id, activity_uuid, name, activity_type, activity_sub_type, content, published,
                      lock_type, current_version, creation_date, update_date)
SELECT id, 1, 1, 'activity_' || id, name, 'TYPE_DYNAMIC', 'SUBTYPE_DYNAMIC_PAGE', '{}', true, 'PUBLIC', 1, now(), now()
FROM (VALUES (1, 'What Evaluation Means'), (2, 'Setting Up Your First Test'),
             (3, 'Reading the Results'), (4, 'Iterating on Findings')) AS given (id, name);
INSERT INTO chapteractivity (org_id, course_id, chapter_id, activity_id, "order", creation_date, update_date)
SELECT 1, 1, (id + 1) / 2, id, id, now(), now() FROM activity;
