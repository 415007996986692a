import { authorization, signIn } from "../api/session";

export function SignIn() {
  function submit(form: FormData) {
    signIn(String(form.get("token")));
    if (location.search === "?then=graphiql") location.replace("/graphql");
    else location.reload();
  }
  return (
    <main className="sign-in">
      <form action={submit} className="card form">
        <img src="/assets/icon.svg" alt="" />
        <h1>Sign in to OceanDB</h1>
        <p>
          Open the link that <code>oceandb serve</code> printed, or paste a token from{" "}
          <code>oceandb token create</code>.
        </p>
        {authorization().authorization && (
          <p role="alert" className="banner bad">
            That token is unknown here, expired or revoked.
          </p>
        )}
        <label>
          Token
          <input name="token" type="password" autoComplete="off" pattern="\s*[!-~]+\s*" required />
        </label>
        <button type="submit" className="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
