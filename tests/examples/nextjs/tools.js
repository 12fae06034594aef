// A server action's id changes with each build, so the tool submits the page's own form.

async function until(find, signal) {
  while (!find()) {
    signal.throwIfAborted();
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  return find();
}

webmcpHandlers.add_to_cart = async ({ product, quantity }, { signal }) => {
  const { form } = await until(() => document.querySelector("button:enabled"), signal);
  const before = form.querySelector("p");
  form.elements.product.value = product;
  form.elements.quantity.value = quantity;
  form.requestSubmit();
  await until(() => !before.isConnected, signal);
  const { role, textContent } = form.querySelector("p");
  return role == "alert" ? { isError: true, error: textContent } : { message: textContent };
};
