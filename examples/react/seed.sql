CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, hashed_password TEXT NOT NULL);
CREATE TABLE items (id INTEGER PRIMARY KEY, title TEXT NOT NULL, description TEXT, owner_id INTEGER NOT NULL);
INSERT INTO users VALUES (1, 'ada@example.com', 'a82384c4f741a74945d6ad25e0e1eaf2'), (2, 'bo@example.com', '');
INSERT INTO items VALUES (1, 'Tent', 'Sleeps three', 1), (2, 'Canoe', NULL, 2);
