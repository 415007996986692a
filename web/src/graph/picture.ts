// The nodes and links that the graph view shows, and the queries that find them.
import { send } from "../api/client";
import { graphql, type Rel, type ResultOf } from "../api/graphql";

export const MOST_NODES = 1000;

const SUBGRAPH = graphql(`
  fragment Drawn on Subgraph {
    truncated
    visits { node { __typename id title ... on Memory { statement: content } } }
    links { id rel source { id } target { id } }
  }
`);

export const AROUND = graphql(
  `
  query Neighbourhood($from: ID!, $rel: [Rel!], $depth: Int!, $limit: Int!) {
    traverse(from: $from, rel: $rel, depth: $depth, limit: $limit) { ...Drawn }
  }`,
  [SUBGRAPH],
);

export const PATH = graphql(
  `
  query Path($from: ID!, $to: ID!, $rel: [Rel!]) {
    path(from: $from, to: $to, rel: $rel, maxDepth: 12) { ...Drawn }
  }`,
  [SUBGRAPH],
);

type Subgraph = ResultOf<typeof SUBGRAPH>;
export type DrawnNode = Subgraph["visits"][number]["node"];

const LABEL_CHARACTERS = 120;

export function labelOf(node: DrawnNode) {
  return ("statement" in node ? node.statement : node.title).slice(0, LABEL_CHARACTERS);
}

export interface Picture {
  nodes: DrawnNode[];
  links: Subgraph["links"];
  path: Subgraph | undefined;
  cut: boolean;
}

export interface Request {
  from: string;
  rel: Rel[];
  depth: number;
  /** The nodes whose own neighbours are shown too. */
  expanded: string[];
  to: string | null;
}

export async function loadPicture({ from, rel, depth, expanded, to }: Request): Promise<Picture> {
  const around = async (from: string, depth: number) =>
    (await send(AROUND, { from, rel, depth, limit: MOST_NODES })).traverse;
  const [path, ...walks] = await Promise.all([
    to ? send(PATH, { from, to, rel }).then((data) => data.path) : undefined,
    around(from, depth),
    ...expanded.map((id) => around(id, 1)),
  ]);
  const parts = path ? [path, ...walks] : walks;
  const found = distinct(parts.flatMap((part) => part.visits.map((visit) => visit.node)));
  const nodes = found.slice(0, MOST_NODES);
  const shown = new Set(nodes.map((node) => node.id));
  const links = distinct(parts.flatMap((part) => part.links)).filter(
    (link) => shown.has(link.source.id) && shown.has(link.target.id),
  );
  const cut = found.length > nodes.length || walks.some((walk) => walk.truncated);
  return { nodes, links, path, cut };
}

function distinct<Item extends { id: string }>(items: Item[]) {
  return [...new Map(items.map((item) => [item.id, item])).values()];
}
