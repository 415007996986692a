// Requests to the public API, and the cache of their answers.
import { type DocumentNode, print } from "graphql";
import useSWR, { mutate, type SWRConfiguration } from "swr";
import type { Document } from "./graphql";
import { authorization } from "./session";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

interface Answer<Data> {
  data: Data;
  errors?: { message: string; extensions?: { code?: string } }[];
}

export async function send<Data, Variables>(
  document: Document<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const credentials = authorization();
  if (!credentials.authorization) throw new ApiError("Sign in first.", "UNAUTHENTICATED");
  const { data, errors }: Answer<Data> = await fetch("/graphql", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...credentials },
    body: JSON.stringify({ query: print(document), variables }),
  })
    .then((response) => response.json())
    .catch(() => {
      throw new ApiError("The server did not answer. Is `oceandb serve` running?", "UNAVAILABLE");
    });
  if (errors?.[0]) throw new ApiError(errors[0].message, errors[0].extensions?.code ?? "INTERNAL");
  return data;
}

export function useQuery<Data, Variables>(
  document: Document<Data, Variables>,
  variables: NoInfer<Variables>,
  options?: SWRConfiguration<Data, ApiError>,
) {
  return useSWR<Data, ApiError>([document, variables], () => send(document, variables), {
    shouldRetryOnError: (error) => error.code === "UNAVAILABLE",
    ...options,
  });
}

/** Asks again for everything on the screen, or only for what `document` gave. */
export function refresh(document?: DocumentNode) {
  return mutate((key) => !document || (Array.isArray(key) && key[0] === document));
}
