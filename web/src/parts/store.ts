import { useSyncExternalStore } from "react";

/** One value that any code can set and any component can follow. */
export function createStore<Value>(value: Value) {
  const changes = new EventTarget();
  function subscribe(listener: () => void) {
    changes.addEventListener("change", listener);
    return () => changes.removeEventListener("change", listener);
  }
  return {
    useValue: () => useSyncExternalStore(subscribe, () => value),
    set(next: Value) {
      value = next;
      changes.dispatchEvent(new Event("change"));
    },
  };
}
