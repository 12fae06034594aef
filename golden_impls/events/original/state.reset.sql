-- Gives event 1 and its one ticket the tasks' facts. It deletes every order.
TRUNCATE orders CASCADE;
UPDATE event_statistics SET products_sold = 0, attendees_registered = 0, orders_created = 0, sales_total_gross = 0;
UPDATE products SET title = 'General admission', type = 'FREE', min_per_order = 1, max_per_order = 4 WHERE id = 1;
UPDATE product_prices SET price = 0, initial_quantity_available = 100, quantity_sold = 0 WHERE id = 1;
UPDATE event_settings SET is_online_event = true, attendee_details_collection_method = 'PER_TICKET' WHERE event_id = 1;
UPDATE events SET title = 'WebMCP Community Workshop', status = 'LIVE', timezone = 'UTC',
  start_date = '2035-06-15 10:00', end_date = '2035-06-15 12:00', description = '
<p>A workshop held online. The link to join comes by email, and the doors open 30 minutes early.</p>
<h3>Schedule</h3>
<ul><li>10:00 Opening</li><li>10:15 Live coding</li><li>11:00 Break</li>
<li>11:15 State-conditioned tools and false-negative testing</li><li>11:50 Questions</li><li>12:00 Close</li></ul>
<h3>Good to know</h3>
<p>Nothing is paid, so there are no refunds. A ticket can be released or passed on.</p>
<p>All sessions have live captions.</p>
<p>People of any age may attend, and we advise an adult''s company for those under sixteen.</p>
<p>Sessions are recorded, and only registered attendees get the recordings.</p>'
WHERE id = 1;
