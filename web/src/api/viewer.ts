// Who is signed in, and where they may write.
import { createContext, use } from "react";
import { graphql, type ResultOf } from "./graphql";

export const WHO = graphql(`
  query Viewer {
    viewer {
      user { id name }
      token { readOnly }
      workspaces { id name role }
    }
  }
`);

export const ViewerContext = createContext<ResultOf<typeof WHO>["viewer"] | null>(null);

export function useWorkspaces() {
  return use(ViewerContext)?.workspaces ?? [];
}

export function useWritableWorkspaces() {
  const readOnly = use(ViewerContext)?.token.readOnly;
  return useWorkspaces().filter(({ role }) => !readOnly && role !== "VIEWER");
}

export function useCanWrite(workspaceId: string) {
  return useWritableWorkspaces().some(({ id }) => id === workspaceId);
}
