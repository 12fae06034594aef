CREATE TABLE posts (
    id INTEGER PRIMARY KEY, slug TEXT NOT NULL UNIQUE, title TEXT NOT NULL, day TEXT NOT NULL,
    author TEXT NOT NULL, summary TEXT NOT NULL, body TEXT NOT NULL, draft INTEGER NOT NULL
);
CREATE INDEX posts_by_day ON posts (day);
CREATE TABLE tags (post_id INTEGER NOT NULL REFERENCES posts, tag TEXT NOT NULL, PRIMARY KEY (post_id, tag));
-- Readers are only ever shown this view, so no page or search can forget to hide a draft.
CREATE VIEW published AS SELECT * FROM posts WHERE NOT draft;
CREATE VIRTUAL TABLE post_words USING fts5(title, rest, content='', tokenize='trigram');
