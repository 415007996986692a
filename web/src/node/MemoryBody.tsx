import { graphql, type ResultOf } from "../api/graphql";
import { useCanWrite } from "../api/viewer";
import { Badge, CARD, type Card, NodeLink } from "../parts/NodeCard";
import { Time } from "../parts/Time";
import { refute, verify } from "../review/judgements";
import { CLAIM, Evidence } from "./Evidence";

export const BELIEF = graphql(
  `
  fragment Belief on Memory {
    claimCount
    claims(first: 100) { ...Claim verifiedBy { name } refutation }
    supersedes { ...Card }
    history { before after reason changedAt agent author { name } claim { id } }
  }`,
  [CLAIM, CARD],
);

export function MemoryBody({ memory, card }: { memory: ResultOf<typeof BELIEF>; card: Card }) {
  const canWrite = useCanWrite(card.workspace.id);
  const changes = memory.history.filter((change) => !change.claim || change.reason);
  return (
    <div className="stack">
      <section>
        <h2 className="label">
          Evidence <span>{memory.claimCount}</span>
        </h2>
        {memory.claims.map((claim) => (
          <div key={claim.id} className="card claim">
            <Evidence claim={claim} />
            <div className="line">
              <Badge status={claim.status} />
              <span className="meta">
                {claim.verifiedBy ? `Verified by ${claim.verifiedBy.name}` : claim.refutation}
              </span>
              {canWrite && (
                <div className="actions">
                  {claim.status !== "FACT" && (
                    <button type="button" onClick={() => verify(claim.id)}>
                      Verify
                    </button>
                  )}
                  {claim.status !== "REFUTED" && (
                    <button type="button" onClick={() => refute(claim.id, card)}>
                      Refute…
                    </button>
                  )}
                </div>
              )}
            </div>
          </div>
        ))}
        {memory.claimCount > memory.claims.length && (
          <p className="footnote">The first {memory.claims.length} are shown.</p>
        )}
      </section>
      {memory.supersedes.length > 0 && (
        <section className="links">
          <h2 className="label">Corrects</h2>
          {memory.supersedes.map((older) => (
            <NodeLink key={older.id} node={older} />
          ))}
        </section>
      )}
      {changes.length > 0 && (
        <section>
          <h2 className="label">History</h2>
          {changes.map((change) => (
            <p key={change.changedAt + change.after + change.claim?.id} className="line change">
              <Badge status={change.before} /> → <Badge status={change.after} />
              {change.reason}
              <span className="meta dotted">
                <span>{change.agent ?? change.author?.name}</span>
                <Time at={change.changedAt} />
              </span>
            </p>
          ))}
        </section>
      )}
    </div>
  );
}
