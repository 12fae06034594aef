"use client";

import { useActionState, useEffect, useState } from "react";
import { addToCart } from "./actions.js";

export default function Shop() {
  const [state, action] = useActionState(addToCart, { answers: 0 });
  const [isReady, setIsReady] = useState(false);
  useEffect(() => setIsReady(true), []);
  return (
    <form action={action}>
      <input name="product" />
      <input name="quantity" type="number" />
      <button disabled={!isReady}>Add to cart</button>
      <p key={state.answers} role={state.error ? "alert" : "status"}>
        {state.error ?? state.added}
      </p>
    </form>
  );
}
