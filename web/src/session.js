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

export function authorization() {
  const token = localStorage.getItem(STORAGE_KEY);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Sends `{query, variables}` and gives the whole response. */
export async function request(operation) {
  const response = await fetch("/graphql", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...authorization() },
    body: JSON.stringify(operation),
  });
  return response.json();
}
