// The signed-in person's token, which the explorer and GraphiQL share.
const STORAGE_KEY = "oceandb:token";

/** Keeps the token of a sign-in link, and takes it out of the address bar and the history. */
export function acceptSignInLinks() {
  function accept() {
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    if (token) {
      signIn(token);
      history.replaceState(null, "", location.pathname + location.search);
    }
    return Boolean(token);
  }
  accept();
  addEventListener("hashchange", () => accept() && location.reload());
}

export function signIn(token: string) {
  localStorage.setItem(STORAGE_KEY, token.trim());
}

export function signOut() {
  localStorage.removeItem(STORAGE_KEY);
  sessionStorage.clear();
  location.assign("/");
}

export function authorization(): Record<string, string> {
  const token = localStorage.getItem(STORAGE_KEY);
  return token ? { authorization: `Bearer ${token}` } : {};
}
