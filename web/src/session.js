// The signed-in user's token, and requests made with it.
const STORAGE_KEY = "oceandb:token";

/** Keeps the token of a sign-in link, and takes it out of the address bar and the history. */
export function acceptSignInLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    signIn(token);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return Boolean(token);
}

export function signIn(token) {
  localStorage.setItem(STORAGE_KEY, token.trim());
}

/** Sends `{query, variables, operationName}` and gives the whole response. */
export async function request(operation, extraHeaders = {}) {
  const headers = new Headers(extraHeaders);
  const token = localStorage.getItem(STORAGE_KEY);
  headers.set("Content-Type", "application/json");
  if (token && !headers.has("Authorization")) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch("/graphql", {
    method: "POST",
    headers,
    body: JSON.stringify(operation),
  });
  return response.json();
}
