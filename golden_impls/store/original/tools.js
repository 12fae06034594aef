// The tools read the props that Next.js sends to the pages, and call the pages' own server actions.

const refusal = (code, error) => ({ isError: true, code, error });
const country = () => location.pathname.split("/")[1];

/** Returns the rows of a React Server Components response by id, without those that are long texts. */
async function rowsOf(response) {
  if (!response.ok) throw new Error(`${response.url} failed.`);
  const rows = {};
  for (let bytes = await response.bytes(), end; bytes.length; bytes = bytes.subarray(end)) {
    end = bytes.indexOf(10) + 1 || bytes.length;
    const line = new TextDecoder().decode(bytes.subarray(0, end));
    const [head, id, textLength] = line.match(/^(\w*):(?:T(\w+),)?/);
    if (textLength) end = head.length + parseInt(textLength, 16);
    else rows[id] = line.slice(head.length);
  }
  return rows;
}

/** Returns a page's `url` and `source`, and the objects that its components get, by the prop's name. */
async function open(path) {
  const url = `/${country()}${path}`;
  const rows = Object.values(await rowsOf(await fetch(url, { headers: { RSC: "1" } })));
  if (rows.some((row) => /^E\{"digest":"(?!NEXT_)/.test(row))) throw new Error(`${url} failed.`);
  const page = { url, source: rows.join() };
  const keepProps = (_, node) => {
    const props = Array.isArray(node) && node[0] == "$" ? node[3] : {};
    for (const name in props) if (typeof props[name] == "object") page[name] ??= props[name];
    return typeof node == "string" ? node.replace(/^\$\$/, "$") : node;
  };
  for (const row of rows) if (/^[[{]/.test(row)) JSON.parse(row, keepProps);
  return page;
}

async function scriptsOf(page) {
  const files = [...new Set(page.source.match(/static\/chunks\/[^"]+\.js/g))];
  return (await Promise.all(files.map(async (file) => (await fetch(`/_next/${file}`)).text()))).join();
}

/** Calls a server action, whose id changes with each build. If it throws, the outcome is unknown. */
async function act(page, name, values, signal) {
  const [, id] = (await scriptsOf(page)).match(`"(\\w+)",[^()]+findSourceMapURL,"${name}"`);
  const body = values instanceof FormData ? values : JSON.stringify(values);
  const response = await fetch(page.url, { method: "POST", headers: { "Next-Action": id }, body, signal });
  window.next?.router?.refresh();
  const redirect = response.headers.get("X-Action-Redirect");
  return redirect ? { redirect } : { returned: JSON.parse((await rowsOf(response))[1]) };
}

const money = (amount, currency) => amount.toLocaleString("en", { style: "currency", currency });

/** Describes a cart or an order. */
function summary({ items, total, currency_code, email, shipping_address: to, shipping_methods }) {
  const address = to?.city && [`${to.first_name} ${to.last_name}`, to.address_1, to.postal_code, to.city];
  return {
    items: items.map((item) => `${item.quantity} × ${item.product_title} (${item.variant_title})`),
    total: money(total, currency_code),
    email,
    address: address && [...address, to.country_code.toUpperCase()].join(", "),
    shipping: shipping_methods.at(-1)?.name,
  };
}

webmcpHandlers.read_policies = async () => {
  const [productPath] = (await open("/store")).source.match(/\/products\/[^"]+/);
  const texts = (await scriptsOf(await open(productPath))).matchAll(/"max-w-sm",children:"([^"]+)"/g);
  return { policies: Array.from(texts, ([, text]) => text) };
};

webmcpHandlers.view_cart = async () => {
  const { cart, availableShippingMethods: methods } = await open("/checkout");
  if (!cart) return { items: [] };
  const shipping_options = methods.map(({ name, amount }) => [name, money(amount, cart.currency_code)]);
  return { ...summary(cart), shipping_options: Object.fromEntries(shipping_options) };
};

webmcpHandlers.add_to_cart = async ({ handle, options, quantity }, { signal }) => {
  const page = await open(`/products/${handle}`).catch(() => ({}));
  if (!page.product) return refusal("not_found", `The store shows no product with the handle ${handle}.`);
  const { variants } = page.product;
  const key = (values) => values.toSorted().join().toLowerCase();
  const fits = (one) => !options.length || key(one.options.map(({ value }) => value)) == key(options);
  const [variant, rival] = variants.filter((one) => one.title == options.join() || fits(one));
  const titles = JSON.stringify(variants.map(({ title }) => title));
  if (!variant || rival) return refusal("invalid_arguments", `Give one of these as the option: ${titles}.`);
  const inCart = page.cart?.items.find((item) => item.variant_id == variant.id)?.quantity ?? 0;
  if (
    variant.manage_inventory &&
    !variant.allow_backorder &&
    inCart + quantity > variant.inventory_quantity
  ) {
    return refusal("rejected", `${variant.inventory_quantity} are in stock, and the cart has ${inCart}.`);
  }
  await act(page, "addToCart", [{ variantId: variant.id, quantity, countryCode: country() }], signal);
  return webmcpHandlers.view_cart();
};

/** Makes a handler for a step of the checkout, which gets that page as its first argument. */
function checkoutStep(step) {
  return async (input, { signal }) => {
    const page = await open("/checkout");
    return page.cart?.items.length ? step(page, input, signal) : refusal("rejected", "The cart is empty.");
  };
}

webmcpHandlers.set_address = checkoutStep(async (page, { email, ...address }, signal) => {
  // React sends the arguments as field 0, where "$K1" is a form whose fields start with "1_".
  const form = new FormData();
  for (const name in address) form.set(`1_shipping_address.${name}`, address[name]);
  form.set("1_email", email);
  form.set("1_same_as_billing", "on");
  form.set("0", '[null,"$K1"]');
  const { redirect, returned } = await act(page, "setAddresses", form, signal);
  return redirect ? webmcpHandlers.view_cart() : refusal("rejected", returned);
});

webmcpHandlers.choose_shipping = checkoutStep(async (page, { name }, signal) => {
  const method = page.availableShippingMethods.find((one) => one.name == name);
  if (!method) return refusal("invalid_arguments", "Give a name from the cart's shipping_options.");
  await act(page, "setShippingMethod", [{ cartId: page.cart.id, shippingMethodId: method.id }], signal);
  return webmcpHandlers.view_cart();
});

webmcpHandlers.place_order = checkoutStep(async (page, _, signal) => {
  const manual = page.availablePaymentMethods.find(({ id }) => id == "pp_system_default");
  if (!manual) return refusal("rejected", "The user must pay on the checkout page.");
  await act(page, "initiatePaymentSession", [{ id: page.cart.id }, { provider_id: manual.id }], signal);
  const { redirect } = await act(page, "placeOrder", [], signal);
  const { totals: order } = await open(redirect.match(/\/order\/\w+\/confirmed/)[0]);
  return { number: order.display_id, id: order.id, country: country(), ...summary(order) };
});
