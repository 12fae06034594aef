-- AUTOINCREMENT: the number of a deleted record is never given to another.
CREATE TABLE clients (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    email TEXT NOT NULL, phone TEXT NOT NULL, address TEXT NOT NULL, country TEXT NOT NULL
);
CREATE TABLE invoices (
    number INTEGER PRIMARY KEY AUTOINCREMENT, year INTEGER NOT NULL, client_id INTEGER NOT NULL REFERENCES clients,
    status TEXT NOT NULL, issued TEXT NOT NULL, due TEXT NOT NULL,
    tax_rate REAL NOT NULL DEFAULT 0, notes TEXT NOT NULL DEFAULT '', cents INTEGER NOT NULL
);
CREATE TABLE items (
    id INTEGER PRIMARY KEY, invoice INTEGER NOT NULL REFERENCES invoices ON DELETE CASCADE,
    name TEXT NOT NULL, quantity NUMERIC NOT NULL, cents INTEGER NOT NULL
);
CREATE TABLE payments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, invoice INTEGER NOT NULL REFERENCES invoices,
    date TEXT NOT NULL, reference TEXT NOT NULL, cents INTEGER NOT NULL
);
CREATE INDEX invoices_by_client ON invoices (client_id);
CREATE INDEX items_by_invoice ON items (invoice);
CREATE INDEX payments_by_invoice ON payments (invoice);

-- Nobody owes anything on a void invoice, whatever was paid on it.
CREATE VIEW ledger AS
SELECT *, number || '/' || year AS label, CASE WHEN void THEN 0 ELSE cents - paid END AS balance,
    CASE WHEN void THEN 'void' WHEN paid = cents THEN 'paid' WHEN paid = 0 THEN 'unpaid' ELSE 'partially paid' END
        AS payment_status
FROM (
    SELECT invoices.*, clients.name AS client, status IN ('cancelled', 'refunded') AS void,
        (SELECT coalesce(sum(cents), 0) FROM payments WHERE invoice = number) AS paid
    FROM invoices JOIN clients ON clients.id = client_id
);
