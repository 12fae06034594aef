import { useEffect, useState, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import { api, getToken, getVersion, invalidate, setToken, signOut, subscribe } from "./store.js";
import "./webmcp.js";

function Form({ send, button, children }) {
  const [error, setError] = useState();
  const [isSending, setIsSending] = useState(false);
  function submit(event) {
    event.preventDefault();
    const form = event.target;
    setError();
    setIsSending(true);
    send(new FormData(form))
      .then(() => form.reset(), setError)
      .finally(() => setIsSending(false));
  }
  return (
    <form onSubmit={submit}>
      {children}
      <button disabled={isSending}>{button}</button>
      {error && <p role="alert">{error.message}</p>}
    </form>
  );
}

function SignIn() {
  async function send(fields) {
    const answer = await api("/login/access-token", { method: "POST", body: new URLSearchParams(fields) });
    setToken(answer.access_token);
  }
  return (
    <>
      <h1>Welcome</h1>
      <Form send={send} button="Sign in">
        <label>Email <input name="username" type="email" required /></label>
        <label>Password <input name="password" type="password" required /></label>
      </Form>
    </>
  );
}

function Items({ version }) {
  const [items, setItems] = useState([]);
  useEffect(() => {
    let isCurrent = true;
    api("/items/").then(({ data }) => isCurrent && setItems(data));
    return () => (isCurrent = false);
  }, [version]);
  async function send(fields) {
    const body = JSON.stringify(Object.fromEntries(fields));
    await api("/items/", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    invalidate();
  }
  return (
    <>
      <header>
        <h1>Items</h1>
        <button onClick={signOut}>Sign out</button>
      </header>
      <ul>
        {items.map((item) => (
          <li key={item.id}><b>{item.title}</b> {item.description}</li>
        ))}
      </ul>
      <Form send={send} button="Add">
        <label>Title <input name="title" required /></label>
        <label>Description <input name="description" /></label>
      </Form>
    </>
  );
}

function App() {
  const version = useSyncExternalStore(subscribe, getVersion);
  return getToken() ? <Items version={version} /> : <SignIn />;
}

createRoot(document.querySelector("main")).render(<App />);
