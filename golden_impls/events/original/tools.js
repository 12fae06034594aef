// Hi.Events takes an order in two requests: one holds the tickets, and one names the people.

async function send(method, url, body) {
  const headers = { Accept: "application/json", "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (response.status >= 500) throw new Error(`${method} answered ${response.status}`); // the outcome is unknown
  const { data, message } = await response.json();
  return response.ok ? data : { isError: true, error: message };
}

webmcpHandlers.register = async ({ event_id, ticket_id, quantity, guests = [], ...buyer }) => {
  if (guests.length >= quantity)
    return { isError: true, error: "quantity must count the buyer and every guest." };
  const url = `/api/public/events/${event_id}`;
  const event = await send("GET", url);
  if (event.isError) return event;
  if (guests.length && event.settings.attendee_details_collection_method == "PER_ORDER")
    return { isError: true, error: "This event puts the buyer's name on every ticket, so leave out guests." };
  const products = event.product_categories.flatMap((category) => category.products ?? []);
  const product_id = products.find(({ prices }) => prices.some(({ id }) => id == ticket_id)).id;
  const held = await send("POST", `${url}/order`, {
    products: [{ product_id, quantities: [{ price_id: ticket_id, quantity }] }],
  });
  if (held.isError) return held;

  const details = (guest) => ({
    ...buyer,
    ...guest,
    email_confirmation: guest?.email ?? buyer.email,
    questions: [],
  });
  const attendees = Array.from({ length: quantity }, (_, index) => details([buyer, ...guests][index]));
  const order = await send("PUT", `${url}/order/${held.short_id}`, {
    order: details(buyer),
    products: attendees.map((attendee) => ({ ...attendee, product_id, product_price_id: ticket_id })),
  });
  if (order.isError) {
    await send("POST", `${url}/order/${held.short_id}/abandon`); // frees the tickets
    return order;
  }
  const { short_id, public_id, status, total_gross, currency, email, is_payment_required } = order;
  return {
    order: short_id,
    reference: public_id, // what the site shows the person
    status,
    total: total_gross,
    currency,
    email,
    step: is_payment_required ? "payment" : "summary",
  };
};
