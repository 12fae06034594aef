// IDURAR's form works out an invoice's number, dates and line totals in the browser, so this does too.

async function read(path, signal) {
  const headers = { Authorization: `Bearer ${JSON.parse(localStorage.auth).current.token}` };
  return (await fetch(`/api/${path}`, { headers, signal })).json();
}

webmcpHandlers.preview_invoice = async (
  { client_id, items, status, tax_percent, days_to_pay },
  { signal },
) => {
  const client = await read(`client/read/${encodeURIComponent(client_id)}`, signal);
  const last = await read("setting/readBySettingKey/last_invoice_number", signal);
  if (!last.success) return { isError: true, error: last.message };
  if (!client.success)
    return { isError: true, code: "not_found", error: "No client has that id. Use find_clients." };

  const cents = (amount) => Math.round(amount * 100) / 100;
  const lines = items.map(({ name, ...line }) => ({
    itemName: name,
    ...line,
    total: cents(line.quantity * line.price),
  }));
  const net = lines.reduce((sum, line) => sum + line.total, 0);
  const date = new Date();
  const invoice = {
    client: client_id,
    number: Number(last.result.settingValue) + 1,
    year: date.getFullYear(),
    date,
    expiredDate: new Date(date.getTime() + days_to_pay * 86_400_000),
    status,
    items: lines,
    taxRate: tax_percent,
  };
  return { client: client.result.name, total: cents(net * (1 + tax_percent / 100)), invoice };
};
