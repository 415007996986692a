// Keeps the screen current through subscriptions.
import { type DocumentNode, print } from "graphql";
import { createClient } from "graphql-ws";
import { useEffect } from "react";
import { pause } from "../parts/pause";
import { refresh } from "./client";
import { authorization } from "./session";

const REST_MILLISECONDS = 1000;
const RECONNECT_MILLISECONDS = 3000;

export const socket = createClient({
  url: `${location.origin.replace(/^http/, "ws")}/graphql`,
  connectionParams: authorization,
  shouldRetry: () => true,
  retryAttempts: Number.POSITIVE_INFINITY,
  retryWait: () => pause(RECONNECT_MILLISECONDS),
});

/** After each message of `subscription`, reads `query` again; with no query, the whole screen. */
export function useRefreshOn(subscription: DocumentNode, query?: DocumentNode) {
  useEffect(() => {
    let outdated = false;
    let reading = false;
    // An import sends a stream of messages. They share one read at a time, with a rest after it.
    async function catchUp() {
      outdated = true;
      if (reading) return;
      reading = true;
      while (outdated && !document.hidden) {
        outdated = false;
        await refresh(query);
        await pause(REST_MILLISECONDS);
      }
      reading = false;
    }
    const unsubscribe = socket.subscribe(
      { query: print(subscription) },
      { next: catchUp, error: catchUp, complete() {} },
    );
    // Nothing is replayed, so whatever happened before the subscription took hold has to be read.
    const stopListening = socket.on("connected", () => pause(REST_MILLISECONDS).then(catchUp));
    return () => {
      unsubscribe();
      stopListening();
    };
  }, [subscription, query]);
}
