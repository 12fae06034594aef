-- Turns the installer's sample data into the tasks' data. It deletes every appointment.
DELETE FROM ea_appointments;
DELETE FROM ea_users WHERE id > 3;
UPDATE ea_users SET first_name = 'James', last_name = 'Doe' WHERE id = 3;
DELETE FROM ea_services;
INSERT INTO ea_services (id, name, duration, price, currency, slot_interval, attendants_number) VALUES
  (1, 'Consultation', 30, 0, 'USD', 15, 1),
  (2, 'Haircut', 45, 35, 'USD', 15, 1),
  (3, 'Deep Tissue Massage', 60, 90, 'USD', 15, 1);
INSERT INTO ea_services_providers (id_users, id_services) SELECT 2, id FROM ea_services;
