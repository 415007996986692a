// What a node rests on, drawn in layers from the node itself down to the words that were said.
import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { addressOf } from "../parts/address";
import { Badge, Badges, CARD, headline, Kind, speakerOf } from "../parts/NodeCard";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Query } from "../parts/Query";
import { Empty } from "../parts/states";
import { Time } from "../parts/Time";

const PROVENANCE = graphql(
  `
  query Why($id: ID!) {
    node(id: $id) {
      provenance(depth: 12, limit: 300) {
        truncated
        visits {
          via { id }
          node {
            ...Card
            ... on Entry { run { title } }
            ... on Memory { contradicts(first: 1) { id } }
          }
        }
        links { id source { id } target { id } quote quoteSpan { start end version } }
      }
    }
  }`,
  [CARD],
);

type Provenance = NonNullable<ResultOf<typeof PROVENANCE>["node"]>["provenance"];

interface Branch {
  node: Provenance["visits"][number]["node"];
  link?: Provenance["links"][number];
  sources: Branch[];
}

/** A node that several rest on is drawn for each, and its own sources only at the first. */
function treeOf({ visits, links }: Provenance): Branch | undefined {
  const visitOf = new Map(visits.map((visit) => [visit.node.id, visit]));
  const linksFrom = Map.groupBy(links, (link) => link.source.id);
  const sourcesOf = (id: string): Branch[] =>
    (linksFrom.get(id) ?? []).flatMap((link) => {
      const visit = visitOf.get(link.target.id);
      const sources = visit?.via?.id === link.id ? sourcesOf(link.target.id) : [];
      return visit ? { node: visit.node, link, sources } : [];
    });
  return visits[0] && { node: visits[0].node, sources: sourcesOf(visits[0].node.id) };
}

export function Why({ id }: { id: string }) {
  return (
    <Query document={PROVENANCE} variables={{ id }}>
      {({ node }) => {
        const tree = node && treeOf(node.provenance);
        return (
          <>
            <div className="line toolbar">
              <span className="meta">
                {node?.provenance.truncated
                  ? `Cut at ${node.provenance.visits.length} nodes. Open one to see what it rests on.`
                  : "Each step rests on the next. Open a quote to read it where it was said."}
              </span>
              <OpenInGraphiQL document={PROVENANCE} variables={{ id }} />
            </div>
            {tree?.sources.length ? (
              <ul className="why" aria-label="Provenance">
                <Layer branch={tree} />
              </ul>
            ) : tree?.node.__typename === "Memory" ? (
              <Empty title="No checked evidence">Nothing in the store bears this memory out.</Empty>
            ) : (
              <Empty title="This is an original source">It was not derived from anything.</Empty>
            )}
          </>
        );
      }}
    </Query>
  );
}

function Layer({ branch }: { branch: Branch }) {
  const { node, link, sources } = branch;
  const quote = node.__typename !== "Memory" && link?.quote;
  return (
    <li>
      <div className={`card step ${node.__typename}`}>
        <div className="line">
          <Kind node={node} />
          <Badges node={node} />
          {"contradicts" in node && node.contradicts.length > 0 && <Badge status="contradicted" />}
          {node.__typename === "Entry" && (
            <span className="meta dotted">
              <span>{speakerOf(node)}</span>
              <Time at={node.occurredAt} />
            </span>
          )}
        </div>
        <Link className="covering statement" href={addressOf(node.id, link?.quoteSpan)}>
          {quote ? <Excerpt quote={quote} opening={node.title} /> : headline(node)}
        </Link>
        {quote && (
          <span className="meta">in {("run" in node && node.run?.title) || node.title}</span>
        )}
        {node.__typename === "Memory" && node.belief === "UNVERIFIED" && (
          <span className="meta">No checked evidence</span>
        )}
      </div>
      {sources.length > 0 && (
        <ul>
          {sources.map((source) => (
            <Layer key={source.node.id} branch={source} />
          ))}
        </ul>
      )}
    </li>
  );
}

/** A turn's title is its opening words, so it often holds the quote with what was said around it. */
function Excerpt({ quote, opening }: { quote: string; opening: string }) {
  const at = opening.indexOf(quote);
  return (
    <>
      {at > 0 && opening.slice(0, at)}
      <mark>{quote}</mark>
      {at >= 0 && opening.slice(at + quote.length)}
    </>
  );
}
