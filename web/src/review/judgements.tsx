// What a person can decide about a node or a claim.
import { send } from "../api/client";
import { graphql } from "../api/graphql";
import { Badges, CARD, type Card, headline, Kind } from "../parts/NodeCard";
import { act } from "../parts/Notices";
import { ask } from "../parts/Questions";
import { counted } from "../parts/words";

const RETRACT = graphql(
  `
  mutation Retract($id: ID!, $reason: String!, $dryRun: Boolean!) {
    retract(id: $id, reason: $reason, dryRun: $dryRun) {
      affectedCount
      affected(first: 6) { ...Card }
    }
  }`,
  [CARD],
);
const RESTORE = graphql("mutation Restore($id: ID!) { restore(id: $id) { id } }");
const CONFIRM = graphql("mutation Confirm($id: ID!) { review(id: $id) { id } }");
const VERIFY = graphql("mutation Verify($id: ID!) { verifyClaim(id: $id) { id } }");
const REFUTE = graphql(
  "mutation Refute($id: ID!, $reason: String!) { refuteClaim(id: $id, reason: $reason) { id } }",
);
const ACCEPT = graphql("mutation Accept($id: ID!) { acceptCorrection(id: $id) { id } }");
const KEEP_BOTH = graphql("mutation KeepBoth($id: ID!) { settleContradiction(id: $id) { id } }");

function simple(document: Parameters<typeof send<unknown, { id: string }>>[0], text: string) {
  return (id: string) => act(() => send(document, { id }).then(() => ({ text })));
}

export const restore = simple(RESTORE, "Restored.");
export const confirm = simple(CONFIRM, "Confirmed. It is no longer stale.");
export const verify = simple(VERIFY, "Verified. It is now a fact.");
export const accept = simple(ACCEPT, "Accepted. It replaces the old fact.");
export const keepBoth = simple(KEEP_BOTH, "Both are kept.");

export function refute(claimId: string, memory: Card) {
  return act(async () => {
    const reason = await ask({
      title: "Refute this claim?",
      details: (
        <>
          <blockquote className="subject">{headline(memory)}</blockquote>
          <p>With no other evidence, the memory leaves recall and what rests on it goes stale.</p>
        </>
      ),
      confirm: "Refute",
    });
    if (reason === null) return;
    await send(REFUTE, { id: claimId, reason });
    return { text: "Refuted." };
  });
}

export function retract(node: Card) {
  return act(async () => {
    const preview = await send(RETRACT, { id: node.id, reason: "Preview", dryRun: true });
    const { affected = [], affectedCount = 0 } = preview.retract ?? {};
    const reason = await ask({
      title: `Retract this ${node.__typename.toLowerCase()}?`,
      details: (
        <>
          <blockquote className="subject">{headline(node)}</blockquote>
          <p>
            It leaves search and recall.{" "}
            {affectedCount
              ? `${counted(affectedCount, "node")} resting on it will be stale or refuted.`
              : "Nothing else is affected."}{" "}
            You can undo this.
          </p>
          {affectedCount > 0 && (
            <ul className="affected">
              {affected.map((each) => (
                <li key={each.id}>
                  <Kind node={each} />
                  <span>{headline(each)}</span>
                  <Badges node={each} />
                </li>
              ))}
              {affectedCount > affected.length && (
                <li className="meta">and {affectedCount - affected.length} more</li>
              )}
            </ul>
          )}
        </>
      ),
      confirm: "Retract",
    });
    if (reason === null) return;
    await send(RETRACT, { id: node.id, reason, dryRun: false });
    return { text: "Retracted.", undo: () => restore(node.id) };
  });
}
