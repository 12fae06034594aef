// Prints the records that tasks.yaml compares. With `reset`, it first replaces all clients, invoices and payments.
// DATABASE is the test database's address, and NODE_PATH a folder that has the package mongodb.

const { MongoClient } = require("mongodb");

async function reset(database) {
  for (const name of ["clients", "invoices", "payments"]) await database.collection(name).deleteMany();
  const admin = await database.collection("admins").findOne();
  const now = new Date();
  const common = { removed: false, createdBy: admin._id, created: now };
  const client = { name: "Acme Evaluation", email: "billing@acme.example.test", phone: "+1 555 0100" };
  const { insertedId } = await database.collection("clients").insertOne({ ...common, ...client });
  await database.collection("invoices").insertOne({
    ...common,
    number: 1,
    year: 2026,
    client: insertedId,
    date: now,
    expiredDate: new Date(now.getTime() + 30 * 86_400_000),
    items: [{ itemName: "WebMCP Evaluation Service", quantity: 2, price: 125, total: 250 }],
    subTotal: 250,
    total: 250,
    credit: 0,
    payment: [],
    status: "draft",
    paymentStatus: "unpaid",
  });
  await database
    .collection("settings")
    .updateOne({ settingKey: "last_invoice_number" }, { $set: { settingValue: 1 } });
}

async function records(database) {
  const state = {};
  for (const name of ["clients", "invoices", "payments"]) {
    const documents = await database.collection(name).find().toArray();
    state[name] = documents.map(({ _id, ...fields }) => ({ id: _id, ...fields }));
  }
  return state;
}

MongoClient.connect(process.env.DATABASE).then(async (connection) => {
  if (process.argv[2] == "reset") await reset(connection.db());
  console.log(JSON.stringify(await records(connection.db())));
  await connection.close();
});
