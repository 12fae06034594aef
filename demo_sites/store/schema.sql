-- Money is in cents. Sizes and colors are JSON lists. `visitor` is a session's key.
CREATE TABLE products (
    id INTEGER PRIMARY KEY, handle TEXT NOT NULL UNIQUE, name TEXT NOT NULL, category TEXT NOT NULL,
    description TEXT NOT NULL, art TEXT NOT NULL, cents INTEGER NOT NULL,
    sizes TEXT NOT NULL, colors TEXT NOT NULL, on_sale INTEGER NOT NULL
);
CREATE INDEX products_by_category ON products (on_sale, category);
CREATE TABLE orders (
    number INTEGER PRIMARY KEY, visitor TEXT NOT NULL, placed_at TEXT NOT NULL,
    email TEXT NOT NULL, first_name TEXT NOT NULL, last_name TEXT NOT NULL, address TEXT NOT NULL,
    city TEXT NOT NULL, postal_code TEXT NOT NULL, country TEXT NOT NULL, phone TEXT NOT NULL,
    shipping TEXT NOT NULL, shipping_cents INTEGER NOT NULL, payment TEXT NOT NULL, cents INTEGER NOT NULL
);
-- A line is in its visitor's cart until it has an order.
CREATE TABLE lines (
    id INTEGER PRIMARY KEY AUTOINCREMENT, visitor TEXT NOT NULL, order_number INTEGER REFERENCES orders,
    product_id INTEGER NOT NULL REFERENCES products, size TEXT NOT NULL, color TEXT,
    quantity INTEGER NOT NULL CHECK (quantity > 0), cents INTEGER NOT NULL
);
CREATE INDEX lines_by_owner ON lines (visitor, order_number);
-- The cart and shipping whose total a visitor was last told, where no form carries them back.
CREATE TABLE reviews (visitor TEXT PRIMARY KEY, shipping TEXT NOT NULL, fingerprint TEXT NOT NULL);
