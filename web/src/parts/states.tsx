// What a view shows in place of its content.
import type { ReactNode } from "react";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => unknown }) {
  return (
    <div className="banner bad" role="alert">
      <span>{error.message}</span>
      <button type="button" onClick={() => retry()}>
        Try again
      </button>
    </div>
  );
}
