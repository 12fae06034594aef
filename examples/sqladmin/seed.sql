CREATE TABLE shelves (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE books (
    id INTEGER PRIMARY KEY, title TEXT NOT NULL UNIQUE, copies INTEGER NOT NULL, notes TEXT,
    lendable BOOLEAN NOT NULL, bought DATE, shelf_id INTEGER REFERENCES shelves
);
INSERT INTO shelves VALUES (1, 'Hall'), (2, 'Attic');
INSERT INTO books VALUES
    (1, 'Tide Tables', 3, 'Signed & dated.', 1, '2026-03-02', 2),
    (2, 'Winter Soups', 5, NULL, 0, NULL, 1);
