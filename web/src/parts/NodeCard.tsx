// How a node looks wherever it is listed.
import type { ReactNode } from "react";
import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { addressOf } from "./address";
import { Icon } from "./Icon";
import { Time } from "./Time";
import { sentenceCase } from "./words";

export const CARD = graphql(`
  fragment Card on Node {
    __typename
    id
    title
    agent
    author { name }
    workspace { id name kind }
    retracted
    stale
    ... on Memory { statement: content belief superseded expired occurredAt sourceAgent }
    ... on Entry { role actor abandoned archived occurredAt }
    ... on Page { status occurredAt: updatedAt }
    ... on Insight { archived occurredAt: createdAt }
    ... on Run { occurredAt }
  }
`);

export type Card = ResultOf<typeof CARD>;

export function headline(node: Card) {
  return node.__typename === "Memory" ? node.statement : node.title;
}

export function Kind({ node }: { node: Card }) {
  return (
    <span className={`kind ${node.__typename}`}>
      <Icon name={node.__typename} />
      {node.__typename === "Entry" && node.role ? "Turn" : node.__typename}
    </span>
  );
}

export function Badge({ status }: { status: string }) {
  return (
    <span className={`badge ${status.toLowerCase()}`}>
      {status === "FACT" && <Icon name="check" />}
      {sentenceCase(status)}
    </span>
  );
}

export function Badges({ node }: { node: Card }) {
  const statuses = [
    "belief" in node && node.belief,
    "status" in node && node.status !== "PUBLISHED" && node.status,
    "superseded" in node && node.superseded && "superseded",
    "expired" in node && node.expired && "expired",
    "archived" in node && node.archived && "archived",
    "abandoned" in node && node.abandoned && "rewound",
    node.retracted && "retracted",
    node.stale && "stale",
  ];
  return statuses.map((status) => status && <Badge key={status} status={status} />);
}

export function speakerOf(node: Card) {
  if (node.__typename === "Memory" && node.sourceAgent) return node.sourceAgent;
  if (node.__typename !== "Entry") return node.agent ?? node.author.name;
  return node.actor ?? (node.role === "USER" ? null : node.agent) ?? node.author.name;
}

export function Byline({ node }: { node: Card }) {
  return (
    <span className="meta dotted">
      <span>{speakerOf(node)}</span>
      <Time at={node.occurredAt} />
      {node.workspace.kind === "SHARED" && <span>{node.workspace.name}</span>}
    </span>
  );
}

export function NodeLink({ node }: { node: Card }) {
  return (
    <Link href={addressOf(node.id)} className="node-link">
      <span className={`kind ${node.__typename}`} title={node.__typename}>
        <Icon name={node.__typename} />
      </span>
      <span>
        {headline(node)} <Badges node={node} />
      </span>
    </Link>
  );
}

export function NodeRow({ node, children }: { node: Card; children?: ReactNode }) {
  return (
    <article className="row">
      <span className={`tile kind ${node.__typename}`}>
        <Icon name={node.__typename} />
      </span>
      <div>
        <h3>
          <Link href={addressOf(node.id)} className="covering">
            {headline(node)}
          </Link>
        </h3>
        {children}
        <div className="line">
          <span className="meta dotted">
            <span>{node.__typename}</span>
            <Byline node={node} />
          </span>
          <Badges node={node} />
        </div>
      </div>
    </article>
  );
}
