import { signIn } from "./session.js";

export function SignIn() {
  function submit(form) {
    signIn(form.get("token"));
    location.reload();
  }
  return (
    <form className="sign-in" action={submit}>
      <h1>OceanDB</h1>
      <p>
        Open the link that <code>oceandb serve</code> printed, or paste a valid token from{" "}
        <code>oceandb token create</code>.
      </p>
      <input
        name="token"
        type="password"
        aria-label="Token"
        autoComplete="off"
        pattern="\s*[!-~]+\s*"
        required
      />
      <button>Sign in</button>
    </form>
  );
}
