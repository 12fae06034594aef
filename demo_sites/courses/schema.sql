-- AUTOINCREMENT, so that an old link never leads to a newer course or lesson.
CREATE TABLE courses (
    id INTEGER PRIMARY KEY AUTOINCREMENT, handle TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
    description TEXT NOT NULL, about TEXT NOT NULL, tags TEXT NOT NULL, status TEXT NOT NULL
);
CREATE TABLE chapters (
    id INTEGER PRIMARY KEY, course_id INTEGER NOT NULL REFERENCES courses ON DELETE CASCADE,
    title TEXT NOT NULL COLLATE NOCASE, UNIQUE (course_id, title)
);
CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT, chapter_id INTEGER NOT NULL REFERENCES chapters ON DELETE CASCADE,
    position INTEGER NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL, published INTEGER NOT NULL
);
CREATE INDEX lessons_by_chapter ON lessons (chapter_id);
CREATE TABLE enrolments (
    user_id INTEGER NOT NULL REFERENCES users, course_id INTEGER NOT NULL REFERENCES courses,
    PRIMARY KEY (user_id, course_id)
);
CREATE TABLE completions (
    user_id INTEGER NOT NULL REFERENCES users, lesson_id INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    PRIMARY KEY (user_id, lesson_id)
);
CREATE VIEW outline AS
SELECT lessons.*, chapters.title AS chapter, course_id FROM lessons JOIN chapters ON chapters.id = chapter_id;
