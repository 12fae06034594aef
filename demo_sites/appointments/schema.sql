CREATE TABLE services (
    id INTEGER PRIMARY KEY, handle TEXT NOT NULL UNIQUE, name TEXT NOT NULL, description TEXT NOT NULL,
    minutes INTEGER NOT NULL, cents INTEGER NOT NULL, offered INTEGER NOT NULL
);
CREATE TABLE skills (
    service_id INTEGER NOT NULL REFERENCES services, provider_id INTEGER NOT NULL REFERENCES users,
    PRIMARY KEY (service_id, provider_id)
);
CREATE TABLE customers (
    id INTEGER PRIMARY KEY, first_name TEXT NOT NULL, last_name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE COLLATE NOCASE, phone TEXT NOT NULL, former INTEGER NOT NULL DEFAULT 0
);
-- An appointment keeps the details that it was booked with: anyone can type a customer's email address,
-- so a booking must neither change nor reveal that customer's record.
CREATE TABLE appointments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, reference TEXT NOT NULL UNIQUE,
    service_id INTEGER NOT NULL REFERENCES services, provider_id INTEGER NOT NULL REFERENCES users,
    date TEXT NOT NULL, time TEXT NOT NULL, first_name TEXT NOT NULL, last_name TEXT NOT NULL,
    email TEXT NOT NULL, phone TEXT NOT NULL, notes TEXT NOT NULL DEFAULT ''
);
CREATE INDEX appointments_by_day ON appointments (date, provider_id);
CREATE TABLE history (
    id INTEGER PRIMARY KEY, event TEXT NOT NULL, reference TEXT NOT NULL, service TEXT NOT NULL,
    provider TEXT NOT NULL, date TEXT NOT NULL, time TEXT NOT NULL, email TEXT NOT NULL, reason TEXT NOT NULL
);
CREATE VIEW bookings AS
SELECT appointments.*, services.name AS service, minutes, cents, users.name AS provider
FROM appointments JOIN services ON services.id = service_id JOIN users ON users.id = provider_id;
