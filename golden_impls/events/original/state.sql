-- The records that tasks.yaml compares, as one JSON object. Orders that only hold tickets are among them.
SELECT json_build_object(
  'events', (SELECT json_agg(event) FROM (SELECT id, title, status FROM events) event),
  'tickets', (SELECT json_agg(price) FROM (SELECT id, quantity_sold AS sold FROM product_prices) price),
  'orders', (SELECT coalesce(json_agg(placed), '[]') FROM (
    SELECT id, short_id AS code, status, first_name, last_name, email,
           (SELECT json_agg(first_name || ' ' || last_name) FROM attendees WHERE order_id = orders.id) AS attendees
    FROM orders) placed));
