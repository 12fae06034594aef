CREATE TABLE events (
    id INTEGER PRIMARY KEY, title TEXT NOT NULL UNIQUE COLLATE NOCASE, status TEXT NOT NULL,
    day TEXT NOT NULL, starts TEXT NOT NULL, ends TEXT NOT NULL, venue TEXT NOT NULL,
    description TEXT NOT NULL, schedule TEXT NOT NULL,
    ticket TEXT NOT NULL, seats INTEGER NOT NULL, max_per_order INTEGER NOT NULL
);
CREATE TABLE orders (
    code TEXT PRIMARY KEY, event_id INTEGER NOT NULL REFERENCES events,
    first_name TEXT NOT NULL, last_name TEXT NOT NULL, email TEXT NOT NULL COLLATE NOCASE,
    placed_at TEXT NOT NULL
);
CREATE INDEX orders_by_event ON orders (event_id);
CREATE TABLE tickets (id INTEGER PRIMARY KEY, code TEXT NOT NULL REFERENCES orders, attendee TEXT NOT NULL);
CREATE INDEX tickets_by_order ON tickets (code);
-- The browsers that placed an order, or gave its code and email.
CREATE TABLE order_access (
    visitor TEXT NOT NULL, code TEXT NOT NULL REFERENCES orders, PRIMARY KEY (visitor, code)
);
-- An event that ends at 00:00 lasts to the end of its day.
CREATE VIEW endings AS SELECT id, day || ' ' || replace(ends, '00:00', '24:00') AS over_at FROM events;
CREATE VIEW events_with_sales AS
    SELECT *, seats - sold AS seats_left FROM (
        SELECT *, (SELECT count(*) FROM orders JOIN tickets USING (code) WHERE event_id = events.id) AS sold
        FROM events
    );
