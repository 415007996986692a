// Types every document from schema.graphql. `npm run check` generates the file that it reads.
import { initGraphQLTada } from "gql.tada";
import type { introspection } from "../../generated/schema";

export const graphql = initGraphQLTada<{
  introspection: introspection;
  scalars: { DateTime: string; JSON: unknown };
  disableMasking: true;
}>();

export type { ResultOf, TadaDocumentNode as Document } from "gql.tada";
export type Filter = ReturnType<typeof graphql.scalar<"Filter">>;
export type NodeKind = ReturnType<typeof graphql.scalar<"NodeKind">>;
export type Rel = ReturnType<typeof graphql.scalar<"Rel">>;
