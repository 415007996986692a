import { createTransport } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createRoot } from "react-dom/client";
import "graphiql/style.css";
import "./page.css";
import { exampleTabs } from "./examples.js";
import { acceptSignInLink, authorization, request } from "./session.js";
import { SignIn } from "./SignIn.jsx";

globalThis.MonacoEnvironment = {
  getWorker(_id, language) {
    const name = ["json", "graphql"].includes(language) ? language : "editor";
    return new Worker(`/assets/${name}.worker.js`);
  },
};

// Another store may later be served at this address, so each user's tabs are kept apart.
function storageOf(userId) {
  return {
    getItem: (key) => localStorage.getItem(`${key}:${userId}`),
    setItem: (key, value) => localStorage.setItem(`${key}:${userId}`, value),
    removeItem: (key) => localStorage.removeItem(`${key}:${userId}`),
    clear() {
      const own = Object.keys(localStorage).filter((key) => key.endsWith(`:${userId}`));
      own.forEach((key) => localStorage.removeItem(key));
    },
  };
}

async function page() {
  const { data, errors } = await request({ query: "{ viewer { user { id } } }" });
  if (errors?.[0].extensions?.code === "UNAUTHENTICATED") return <SignIn />;
  if (errors) return <p role="alert">{errors[0].message}</p>;
  const transport = createTransport({
    url: "/graphql",
    headers: authorization(),
    supportedMethods: ["POST"],
    enableIncrementalDelivery: false,
  });
  return (
    <GraphiQL
      transport={transport}
      defaultTabs={await exampleTabs()}
      storage={storageOf(data.viewer.user.id)}
    />
  );
}

acceptSignInLink();
addEventListener("hashchange", () => acceptSignInLink() && location.reload());
createRoot(document.getElementById("app")).render(await page());
