-- The records that tasks.yaml compares, as one JSON object.
SELECT JSON_OBJECT(
  'appointments', JSON_EXTRACT(COALESCE((
    SELECT JSON_ARRAYAGG(JSON_OBJECT(
      'id', a.id, 'reference', hash, 'service', s.name, 'provider', CONCAT(p.first_name, ' ', p.last_name),
      'email', c.email, 'start', start_datetime, 'minutes', TIMESTAMPDIFF(MINUTE, start_datetime, end_datetime)))
    FROM ea_appointments a
    JOIN ea_services s ON s.id = id_services
    JOIN ea_users p ON p.id = id_users_provider
    JOIN ea_users c ON c.id = id_users_customer), '[]'), '$'),
  'users', (
    SELECT JSON_ARRAYAGG(JSON_OBJECT(
      'id', id, 'first_name', first_name, 'last_name', last_name, 'email', email, 'phone', phone_number))
    FROM ea_users));
