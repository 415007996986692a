import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { addressOf } from "../parts/address";
import { CARD, speakerOf } from "../parts/NodeCard";
import { Time } from "../parts/Time";

export const CLAIM = graphql(
  `
  fragment Claim on Claim {
    id
    status
    quote
    quoteSpan { start end version }
    evidence { ...Card }
  }`,
  [CARD],
);

export function Evidence({ claim }: { claim: ResultOf<typeof CLAIM> }) {
  const { quote, evidence } = claim;
  if (!evidence) {
    return (
      <p className="evidence">
        {quote && <q>{quote}</q>}
        <span className="meta">
          {quote ? "Not yet found in any source." : "No evidence given."}
        </span>
      </p>
    );
  }
  return (
    <Link className="evidence" href={addressOf(evidence.id, claim.quoteSpan)}>
      <q>{quote}</q>
      <span className="meta dotted">
        <span>{evidence.__typename === "Entry" ? speakerOf(evidence) : evidence.title}</span>
        <Time at={evidence.occurredAt} />
      </span>
    </Link>
  );
}
