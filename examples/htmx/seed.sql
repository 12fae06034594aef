CREATE TABLE contacts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, team TEXT NOT NULL);
INSERT INTO contacts VALUES
    (11, 'Ada Moss', 'ada@example.com', 'Sales'),
    (12, 'Bo Lindqvist', 'bo@example.com', 'Support'),
    (13, 'Cy Okafor', 'cy@example.com', 'Workshop');
