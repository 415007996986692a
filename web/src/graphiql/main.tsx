import { createTransport } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createRoot } from "react-dom/client";
import "graphiql/style.css";
import "./page.css";
import { type ApiError, send } from "../api/client";
import { socket } from "../api/live";
import { acceptSignInLinks, authorization } from "../api/session";
import { WHO } from "../api/viewer";
import { exampleTabs } from "./examples";

Object.assign(globalThis, {
  MonacoEnvironment: {
    getWorker(_id: string, language: string) {
      const name = ["json", "graphql"].includes(language) ? language : "editor";
      return new Worker(`/assets/${name}.worker.js`);
    },
  },
});

// Another store may later be served at this address, so each user's tabs are kept apart.
function storageOf(userId: string) {
  const own = () => Object.keys(localStorage).filter((key) => key.endsWith(`:${userId}`));
  return {
    getItem: (key: string) => localStorage.getItem(`${key}:${userId}`),
    setItem: (key: string, value: string) => localStorage.setItem(`${key}:${userId}`, value),
    removeItem: (key: string) => localStorage.removeItem(`${key}:${userId}`),
    clear() {
      for (const key of own()) localStorage.removeItem(key);
    },
    get length() {
      return own().length;
    },
  };
}

async function page() {
  const { viewer } = await send(WHO, {});
  const asked = new URLSearchParams(location.hash.slice(1));
  const transport = createTransport({
    url: "/graphql",
    headers: authorization(),
    supportedMethods: ["POST"],
    enableIncrementalDelivery: false,
    subscriptionClient: socket,
  });
  return (
    <GraphiQL
      transport={transport}
      defaultTabs={asked.has("query") ? undefined : await exampleTabs()}
      initialQuery={asked.get("query") ?? undefined}
      initialVariables={asked.get("variables") ?? undefined}
      storage={storageOf(viewer.user.id)}
    />
  );
}

function failure(error: ApiError) {
  if (error.code !== "UNAUTHENTICATED") return <p role="alert">{error.message}</p>;
  location.replace("/?then=graphiql");
  return null;
}

acceptSignInLinks();
createRoot(document.getElementById("app") as HTMLElement).render(await page().catch(failure));
