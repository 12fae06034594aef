CREATE TABLE profiles (user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE, bio TEXT NOT NULL);
CREATE TABLE invitation (code TEXT NOT NULL);  -- one row
-- AUTOINCREMENT: the id of a deleted post is never given to another. Posts outlast their authors.
CREATE TABLE discussions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL UNIQUE COLLATE NOCASE, body TEXT NOT NULL,
    author_id INTEGER REFERENCES users ON DELETE SET NULL, posted TEXT NOT NULL
);
CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, discussion_id INTEGER NOT NULL REFERENCES discussions ON DELETE CASCADE,
    body TEXT NOT NULL, author_id INTEGER REFERENCES users ON DELETE SET NULL, posted TEXT NOT NULL
);
CREATE INDEX comments_by_discussion ON comments (discussion_id);

CREATE VIEW members AS
SELECT id, name, login AS email, role, coalesce(bio, '') AS bio FROM users LEFT JOIN profiles ON user_id = id;
CREATE VIEW threads AS
SELECT discussions.*, coalesce(name, 'Former member') AS author,
    (SELECT count(*) FROM comments WHERE discussion_id = discussions.id) AS comment_count
FROM discussions LEFT JOIN users ON users.id = author_id;
CREATE VIEW replies AS
SELECT comments.*, coalesce(name, 'Former member') AS author FROM comments LEFT JOIN users ON users.id = author_id;
