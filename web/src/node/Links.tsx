// A node's links, grouped by what they say about it.
import { useState } from "react";
import { graphql, type Rel, type ResultOf } from "../api/graphql";
import { CARD, NodeLink } from "../parts/NodeCard";
import { Paged } from "../parts/Query";

const GROUP = graphql(
  `fragment Group on LinkConnection {
    totalCount
    edges { node { ...Card } }
    pageInfo { hasNextPage endCursor }
  }`,
  [CARD],
);

export const LINK_GROUPS = graphql(
  `
  fragment LinkGroups on Node {
    contradictions: links(rel: [CONTRADICTS], first: 6) { ...Group }
    sources: links(rel: [DERIVED_FROM], direction: OUT, first: 6) { ...Group }
    dependents: links(rel: [DERIVED_FROM], direction: IN, first: 6) { ...Group }
    wholes: links(rel: [PART_OF], direction: OUT, first: 6) { ...Group }
    parts: links(rel: [PART_OF], direction: IN, first: 6) { ...Group }
    related: links(rel: [RELATES], first: 6) { ...Group }
    mentions: links(rel: [MENTIONS], direction: OUT, first: 6) { ...Group }
    backlinks: links(rel: [MENTIONS], direction: IN, first: 6) { ...Group }
    merged: links(rel: [MERGED_INTO], direction: IN, first: 6) { ...Group }
  }`,
  [GROUP],
);

const MORE = graphql(
  `
  query MoreLinks($id: ID!, $rel: Rel!, $direction: Direction!, $after: String) {
    node(id: $id) { links(rel: [$rel], direction: $direction, first: 50, after: $after) { ...Group } }
  }`,
  [GROUP],
);

type Groups = Omit<ResultOf<typeof LINK_GROUPS>, "__typename">;
type Meaning = [title: string, rel: Rel, direction: "IN" | "OUT" | "BOTH"];

const MEANINGS: Record<keyof Groups, Meaning> = {
  contradictions: ["Contradicts", "CONTRADICTS", "BOTH"],
  sources: ["Derived from", "DERIVED_FROM", "OUT"],
  dependents: ["Evidence for", "DERIVED_FROM", "IN"],
  wholes: ["Part of", "PART_OF", "OUT"],
  parts: ["Parts", "PART_OF", "IN"],
  related: ["Related", "RELATES", "BOTH"],
  mentions: ["Mentions", "MENTIONS", "OUT"],
  backlinks: ["Mentioned in", "MENTIONS", "IN"],
  merged: ["Merged from", "MERGED_INTO", "IN"],
};

export function Links({ id, groups, isRun }: { id: string; groups: Groups; isRun: boolean }) {
  return (Object.keys(MEANINGS) as (keyof Groups)[]).map((name) => (
    <Group
      key={name}
      id={id}
      meaning={MEANINGS[name]}
      group={groups[name]}
      // A run's parts are mostly the turns that its conversation shows.
      folded={isRun && name === "parts"}
    />
  ));
}

function Group(props: {
  id: string;
  meaning: Meaning;
  group: ResultOf<typeof GROUP>;
  folded: boolean;
}) {
  const { id, group } = props;
  const [title, rel, direction] = props.meaning;
  const [more, setMore] = useState(false);
  const list = (edges = group.edges) =>
    edges.map(({ node }) => <NodeLink key={node.id} node={node} />);
  if (!group.totalCount) return null;
  return (
    <section className="links">
      <h2 className="label">
        {title} <span>{group.totalCount.toLocaleString()}</span>
      </h2>
      {!props.folded && list()}
      {(props.folded || group.pageInfo.hasNextPage) &&
        (more ? (
          <Paged
            document={MORE}
            variables={{
              id,
              rel,
              direction,
              after: props.folded ? null : group.pageInfo.endCursor,
            }}
            pageInfo={({ node }) => node?.links.pageInfo}
          >
            {({ node }) => list(node?.links.edges ?? [])}
          </Paged>
        ) : (
          <button type="button" className="more" onClick={() => setMore(true)}>
            {props.folded ? "Show" : "Show more"}
          </button>
        ))}
    </section>
  );
}
