// The tabs that GraphiQL first opens with, filled in from the user's own pages.
import { send } from "../api/client";
import { graphql } from "../api/graphql";

const LINKS_AND_PATH = `# What links to this page, two hops out, and by which
# shortest path does it reach that one?
# Run it with Ctrl-Enter. The Pages tab lists other ids.
query LinksAndPath($this: ID!, $that: ID!) {
  this: node(id: $this) { title }
  that: node(id: $that) { title }
  shortestPath: path(from: $this, to: $that) {
    visits { node { title } via { rel } }
  }
  linksHere: traverse(from: $this, direction: IN, depth: 2) {
    truncated
    visits { depth node { title } via { rel } }
  }
}
`;

const PAGES = `query Pages {
  pages(first: 50) {
    totalCount
    nodes { id slug title }
  }
}
`;

const SEARCH = `query Search($words: String!) {
  search(query: $words) {
    hits { snippet node { id title } }
  }
}
`;

const FIRST_PAGE = `# There are no pages yet. Write one here, or
# run \`oceandb import FOLDER\` on a folder of notes.
mutation FirstPage {
  savePage(input: { title: "Ocean", content: "Home of the [[Octopus]]." }) {
    id
    links { edges { rel node { id title } } }
  }
}
`;

const LINKED = graphql(
  "query Linked { pages(first: 50) { nodes { id title links(direction: IN) { totalCount } } } }",
);
const NEARBY = graphql(
  "query Nearby($from: ID!) { traverse(from: $from, depth: 3) { visits { node { id } } } }",
);

async function mostLinkedPage() {
  const { pages } = await send(LINKED, {});
  return pages.nodes.sort((a, b) => b.links.totalCount - a.links.totalCount)[0];
}

async function distantNode(from: string) {
  const { traverse } = await send(NEARBY, { from });
  return traverse.visits.at(-1)?.node.id ?? from;
}

const tab = (query: string, variables?: object) => ({
  query,
  variables: JSON.stringify(variables, null, 2),
});

export async function exampleTabs() {
  const page = await mostLinkedPage();
  if (!page) return [tab(FIRST_PAGE), tab(PAGES), tab(LINKS_AND_PATH, { this: "", that: "" })];
  return [
    tab(LINKS_AND_PATH, { this: page.id, that: await distantNode(page.id) }),
    tab(PAGES),
    tab(SEARCH, { words: page.title }),
  ];
}
