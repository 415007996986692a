import { type Filter, graphql, type NodeKind, type ResultOf } from "../api/graphql";
import { CARD, type Card, NodeRow } from "../parts/NodeCard";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Paged } from "../parts/Query";
import { Empty } from "../parts/states";

const SHOWN = 20;

export const RECENT = graphql(
  `
  query Recent(
    $filter: Filter, $after: String,
    $memories: Boolean!, $pages: Boolean!, $entries: Boolean!, $runs: Boolean!, $insights: Boolean!
  ) {
    memories(filter: $filter, after: $after) @include(if: $memories) {
      nodes { ...Card } pageInfo { hasNextPage endCursor }
    }
    pages(filter: $filter, after: $after) @include(if: $pages) {
      nodes { ...Card } pageInfo { hasNextPage endCursor }
    }
    entries(filter: $filter, after: $after) @include(if: $entries) {
      nodes { ...Card } pageInfo { hasNextPage endCursor }
    }
    runs(filter: $filter, after: $after) @include(if: $runs) {
      nodes { ...Card } pageInfo { hasNextPage endCursor }
    }
    insights(filter: $filter, after: $after) @include(if: $insights) {
      nodes { ...Card } pageInfo { hasNextPage endCursor }
    }
  }`,
  [CARD],
);

export function activityVariables(filter: Filter, kind: NodeKind | undefined) {
  const wanted = (one: NodeKind) => !kind || kind === one;
  return {
    filter: { allScopes: true, ...filter },
    memories: wanted("MEMORY"),
    pages: wanted("PAGE"),
    entries: wanted("ENTRY"),
    runs: wanted("RUN"),
    insights: wanted("INSIGHT"),
  };
}

// A working agent would otherwise fill the list with its tool calls.
const isMachinery = (node: Card) =>
  "role" in node && (node.role === "TOOL" || node.role === "SYSTEM");

export function recentNodes(lists: ResultOf<typeof RECENT>) {
  const mixed = Object.keys(lists).length > 1;
  return Object.values(lists)
    .flatMap((list): Card[] => list.nodes)
    .filter((node) => !(mixed && isMachinery(node)))
    .sort((a, b) => Date.parse(b.occurredAt) - Date.parse(a.occurredAt))
    .slice(0, SHOWN);
}

export function Activity({ filter, kind }: { filter: Filter; kind: NodeKind | undefined }) {
  const variables = activityVariables(filter, kind);
  return (
    <section>
      <div className="heading">
        <h2>Recent activity</h2>
        <OpenInGraphiQL document={RECENT} variables={variables} />
      </div>
      <div className="card rows">
        <Paged
          document={RECENT}
          variables={variables}
          pageInfo={(lists) => kind && Object.values(lists)[0]?.pageInfo}
        >
          {(lists) => {
            const nodes = recentNodes(lists);
            if (!nodes.length) return <Empty title="Nothing passes these filters" />;
            return (
              <>
                {nodes.map((node) => (
                  <NodeRow key={node.id} node={node} />
                ))}
                {!kind && nodes.length === SHOWN && (
                  <p className="footnote">Choose a kind to go further back.</p>
                )}
              </>
            );
          }}
        </Paged>
      </div>
    </section>
  );
}
