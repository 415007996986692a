// A node's heading, and the tab that the address names.
import { lazy, Suspense } from "react";
import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { useCanWrite } from "../api/viewer";
import { Badges, Byline, CARD, headline, Kind, NodeLink } from "../parts/NodeCard";
import { Query } from "../parts/Query";
import { Empty, Loading } from "../parts/states";
import { Tab } from "../parts/Tab";
import { confirm, restore, retract } from "../review/judgements";
import { Why } from "../why/Why";
import { EditPage } from "./EditPage";
import { Overview } from "./Overview";
import { Revisions } from "./Revisions";

const GraphView = lazy(() => import("../graph/GraphView"));

const HEADING = graphql(
  `
  query Heading($id: ID!) {
    node(id: $id) {
      ...Card
      retractionReason
      staleBecause(first: 5) { ...Card }
      ... on Memory { successor: supersededBy { ...Card } }
      ... on Page { survivor: mergedInto { ...Card } }
    }
  }`,
  [CARD],
);

type Node = NonNullable<ResultOf<typeof HEADING>["node"]>;

export function NodeView({ id, tab }: { id: string; tab: string }) {
  return (
    <Query document={HEADING} variables={{ id }}>
      {({ node }) =>
        node ? (
          <>
            <Heading node={node} />
            <Suspense fallback={<Loading />}>
              <Content node={node} tab={tab} />
            </Suspense>
          </>
        ) : (
          <Empty title="No such node">It was erased, or is in a workspace that is not yours.</Empty>
        )
      }
    </Query>
  );
}

function Content({ node, tab }: { node: Node; tab: string }) {
  if (tab === "why") return <Why id={node.id} />;
  if (tab === "graph") return <GraphView id={node.id} workspaceId={node.workspace.id} />;
  if (tab === "revisions") return <Revisions id={node.id} />;
  if (tab === "edit") return <EditPage id={node.id} />;
  return <Overview id={node.id} />;
}

function Heading({ node }: { node: Node }) {
  const canWrite = useCanWrite(node.workspace.id);
  const address = `/node/${node.id}`;
  const replacement = "successor" in node ? node.successor : "survivor" in node && node.survivor;
  return (
    <>
      <title>{`${node.title} · OceanDB`}</title>
      <header className="title">
        <div className="line">
          <Kind node={node} />
          <Badges node={node} />
          <Byline node={node} />
        </div>
        <h1 className={headline(node).length > 60 ? "long" : undefined}>{headline(node)}</h1>
      </header>
      {node.retracted && (
        <div className="banner bad">
          <span>
            <b>Retracted:</b> {node.retractionReason}
          </span>
          {canWrite && (
            <button type="button" onClick={() => restore(node.id)}>
              Restore
            </button>
          )}
        </div>
      )}
      {node.stale && (
        <div className="banner warning">
          <div className="causes">
            <b>Stale: something it rests on has changed.</b>
            {node.staleBecause.map((cause) => (
              <NodeLink key={cause.id} node={cause} />
            ))}
          </div>
          {canWrite && (
            <button type="button" onClick={() => confirm(node.id)}>
              Still holds
            </button>
          )}
        </div>
      )}
      {replacement && (
        <div className="banner">
          <div className="causes">
            <b>Replaced by</b>
            <NodeLink node={replacement} />
          </div>
        </div>
      )}
      <div className="tabs">
        <nav aria-label="Views of this node">
          <Tab href={address}>Overview</Tab>
          <Tab href={`${address}/why`}>Why?</Tab>
          <Tab href={`${address}/graph`}>Graph</Tab>
          {node.__typename === "Page" && <Tab href={`${address}/revisions`}>Revisions</Tab>}
        </nav>
        {canWrite && (
          <div className="actions">
            {node.__typename === "Page" && !replacement && (
              <Link href={`${address}/edit`} className="button">
                Edit
              </Link>
            )}
            {!node.retracted && (
              <button type="button" onClick={() => retract(node)}>
                Retract…
              </button>
            )}
          </div>
        )}
      </div>
    </>
  );
}
