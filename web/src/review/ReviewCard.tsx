import type { ReactNode } from "react";
import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { useCanWrite } from "../api/viewer";
import { CLAIM, Evidence } from "../node/Evidence";
import { addressOf } from "../parts/address";
import { Badge, Badges, Byline, CARD, headline, Kind, NodeLink } from "../parts/NodeCard";
import { accept, confirm, refute, retract, verify } from "./judgements";

export const UNDER_REVIEW = graphql(
  `
  fragment UnderReview on Node {
    ...Card
    staleBecause(first: 3) { ...Card }
    ... on Memory { strongestClaim { ...Claim } }
  }`,
  [CARD, CLAIM],
);

export function ReviewCard(props: { node: ResultOf<typeof UNDER_REVIEW>; proposed?: boolean }) {
  const { node, proposed } = props;
  const claim = node.__typename === "Memory" ? node.strongestClaim : null;
  const canWrite = useCanWrite(node.workspace.id);
  return (
    <article className="card under-review" tabIndex={-1} aria-label={headline(node)}>
      <div className="line">
        <Kind node={node} />
        <Badges node={node} />
        {proposed && <Badge status="proposed" />}
        <Byline node={node} />
      </div>
      <h3 className="statement">
        <Link href={addressOf(node.id)}>{headline(node)}</Link>
      </h3>
      {claim && <Evidence claim={claim} />}
      {node.stale && (
        <div className="causes">
          <span className="meta">It rests on what has changed:</span>
          {node.staleBecause.map((cause) => (
            <NodeLink key={cause.id} node={cause} />
          ))}
        </div>
      )}
      {canWrite && (
        <div className="actions">
          {proposed ? (
            <Action shortcut="v" run={() => accept(node.id)}>
              Accept
            </Action>
          ) : node.stale ? (
            <Action shortcut="v" run={() => confirm(node.id)}>
              Still holds
            </Action>
          ) : (
            claim &&
            claim.status !== "FACT" && (
              <Action shortcut="v" run={() => verify(claim.id)}>
                Verify
              </Action>
            )
          )}
          {claim && (
            <Action shortcut="r" run={() => refute(claim.id, node)}>
              Refute
            </Action>
          )}
          <Action shortcut="x" run={() => retract(node)}>
            Retract
          </Action>
        </div>
      )}
    </article>
  );
}

export function Action(props: { shortcut: string; run: () => unknown; children: ReactNode }) {
  return (
    <button type="button" aria-keyshortcuts={props.shortcut} onClick={props.run}>
      {props.children}
      <span className="key wide-only" aria-hidden="true">
        {props.shortcut}
      </span>
    </button>
  );
}
