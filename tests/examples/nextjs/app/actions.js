"use server";

import { appendFileSync } from "node:fs";

const STOCK = { bell: 5, pump: 2 };

export async function addToCart(previous, fields) {
  const line = { product: fields.get("product"), quantity: Number(fields.get("quantity")) };
  const answers = previous.answers + 1;
  if (!(line.quantity <= STOCK[line.product])) return { answers, error: "There are not that many in stock." };
  appendFileSync(`${process.env.EXAMPLE_DATA}/cart.jsonl`, JSON.stringify(line) + "\n");
  return { answers, added: `Added ${line.quantity} of ${line.product}.` };
}
