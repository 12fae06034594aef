const REFUSALS = { 401: "unauthenticated", 404: "not_found" };

/** Calls the API, and returns a refusal or what `shape` makes of the answer. */
async function api(path, options, shape) {
  // The app draws nothing until its service worker answers.
  while (!document.querySelector("#root > *")) {
    options.signal.throwIfAborted();
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  const response = await fetch(`/api/${path}`, options);
  const answer = await response.json();
  if (response.ok) return shape(answer);
  if (response.status >= 500) throw new Error(answer.message);
  return { isError: true, error: answer.message, code: REFUSALS[response.status] };
}

const post = ({ id, title, body, author }) => ({
  id,
  title,
  body,
  by: `${author.firstName} ${author.lastName}`,
});

webmcpHandlers.list_discussions = ({ page }, { signal }) =>
  api(`discussions?page=${page}`, { signal }, ({ data, meta }) => ({ discussions: data.map(post), ...meta }));

webmcpHandlers.read_discussion = ({ id, page }, { signal }) =>
  api(`discussions/${id}`, { signal }, ({ data: discussion }) =>
    api(`comments?discussionId=${id}&page=${page}`, { signal }, ({ data, meta }) => ({
      ...post(discussion),
      comments: { items: data.map(post), ...meta },
    })),
  );

webmcpHandlers.add_comment = ({ id, comment }, { signal }) => {
  const body = JSON.stringify({ discussionId: id, body: comment });
  return api("comments", { method: "POST", body, signal }, (stored) => ({ comment: stored.body }));
};
