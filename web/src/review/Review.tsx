import { type ReactNode, useState } from "react";
import { graphql, type ResultOf } from "../api/graphql";
import { useWorkspaces, useWritableWorkspaces } from "../api/viewer";
import { Choice, Toggle } from "../home/Filters";
import { useParameters } from "../parts/address";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Query } from "../parts/Query";
import { Empty } from "../parts/states";
import { keepBoth } from "./judgements";
import { Action, ReviewCard, UNDER_REVIEW } from "./ReviewCard";
import { useReviewKeys } from "./useReviewKeys";

const AT_FIRST = 20;
const AT_MOST = 200;

const QUEUE = graphql(
  `
  query Review($filter: Filter, $inferences: Boolean!, $first: Int!) {
    reviewQueue(filter: $filter) {
      contradictions(first: $first) {
        totalCount
        nodes { link { id } one { ...UnderReview } another { ...UnderReview } }
      }
      corrections(first: $first) {
        totalCount
        nodes { link { id } fact { ...UnderReview } memory { ...UnderReview } }
      }
      stale(first: $first) { totalCount nodes { ...UnderReview } }
      unverified(inferences: $inferences, first: $first) { totalCount nodes { ...UnderReview } }
    }
  }`,
  [UNDER_REVIEW],
);

export function Review() {
  const [parameters] = useParameters();
  const [first, setFirst] = useState(AT_FIRST);
  const inferences = parameters.has("inferences");
  const variables = { filter: { workspaceId: parameters.get("workspace") }, inferences, first };
  return (
    <>
      <title>Review · OceanDB</title>
      <header className="title">
        <h1>Review</h1>
        <p className="lead">Agents can infer. Only you can make something a fact.</p>
      </header>
      <div className="line toolbar">
        <Choice name="workspace" options={useWorkspaces()} />
        <Toggle name="inferences" title="Memories with a checked quote that no person has verified">
          Include inferences
        </Toggle>
        <span className="meta wide-only">
          <kbd>j</kbd> <kbd>k</kbd> to move
        </span>
        <OpenInGraphiQL document={QUEUE} variables={variables} />
      </div>
      <Query document={QUEUE} variables={variables} options={{ keepPreviousData: true }}>
        {({ reviewQueue }) => (
          <Queue queue={reviewQueue} showMore={first < AT_MOST && (() => setFirst(AT_MOST))} />
        )}
      </Query>
    </>
  );
}

type ShowMore = false | (() => void);

function Queue(props: { queue: ResultOf<typeof QUEUE>["reviewQueue"]; showMore: ShowMore }) {
  const { queue, showMore } = props;
  const writable = useWritableWorkspaces().map(({ id }) => id);
  useReviewKeys();
  if (Object.values(queue).every((list) => !list.totalCount)) {
    return (
      <Empty title="Nothing to review">
        Contradictions, stale nodes and claims with no evidence will appear here.
      </Empty>
    );
  }
  return (
    <>
      <List title="Contradictions" list={queue.contradictions} showMore={showMore}>
        {({ link, one, another }) => (
          <div key={link.id} className="pair">
            <ReviewCard node={one} />
            <ReviewCard node={another} />
            {writable.includes(one.workspace.id) && (
              <footer>
                <span className="meta">Refute or retract the side that is wrong.</span>
                <Action shortcut="b" run={() => keepBoth(link.id)}>
                  Both hold
                </Action>
              </footer>
            )}
          </div>
        )}
      </List>
      <List title="Proposed corrections" list={queue.corrections} showMore={showMore}>
        {({ link, fact, memory }) => (
          <div key={link.id} className="pair">
            <ReviewCard node={fact} />
            <ReviewCard node={memory} proposed />
          </div>
        )}
      </List>
      <List title="Stale" list={queue.stale} showMore={showMore}>
        {(node) => <ReviewCard key={node.id} node={node} />}
      </List>
      <List title="Unverified" list={queue.unverified} showMore={showMore}>
        {(node) => <ReviewCard key={node.id} node={node} />}
      </List>
    </>
  );
}

function List<Item>(props: {
  title: string;
  list: { totalCount: number; nodes: Item[] };
  showMore: ShowMore;
  children: (item: Item) => ReactNode;
}) {
  const { totalCount, nodes } = props.list;
  if (!totalCount) return null;
  return (
    <section className="queue">
      <div className="heading">
        <h2>
          {props.title} <span className="count">{totalCount.toLocaleString()}</span>
        </h2>
      </div>
      <div>{nodes.map(props.children)}</div>
      {totalCount > nodes.length &&
        (props.showMore ? (
          <button type="button" className="more" onClick={props.showMore}>
            Show more
          </button>
        ) : (
          <p className="footnote">The rest appear as you settle these.</p>
        ))}
    </section>
  );
}
