import { type Filter, graphql, type NodeKind, type ResultOf } from "../api/graphql";
import { useParameters } from "../parts/address";
import { CARD, headline, NodeRow } from "../parts/NodeCard";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Paged, Query } from "../parts/Query";
import { Empty } from "../parts/states";
import { plainSnippet } from "../text/snippet";

const RECALL = graphql(
  `
  query Recall($query: String!, $kinds: [NodeKind!], $filter: Filter) {
    recall(query: $query, kinds: $kinds, filter: $filter, first: 20) {
      complete
      hits { snippet node { ...Card } }
    }
  }`,
  [CARD],
);

export const SEARCH = graphql(
  `
  query Search($query: String!, $kinds: [NodeKind!], $filter: Filter, $after: String) {
    search(query: $query, kinds: $kinds, filter: $filter, after: $after) {
      truncated
      pageInfo { hasNextPage endCursor }
      hits { snippet node { ...Card } }
    }
  }`,
  [CARD],
);

const WHILE_TYPING = { keepPreviousData: true };

export function Results(props: { query: string; filter: Filter; kind: NodeKind | undefined }) {
  const [parameters, change] = useParameters();
  const exact = parameters.get("match") === "words";
  const variables = { query: props.query, filter: props.filter, kinds: props.kind && [props.kind] };
  return (
    <section>
      <div className="heading">
        <h2>Results</h2>
        <div className="segments">
          <button type="button" aria-pressed={!exact} onClick={() => change({ match: "" })}>
            By meaning
          </button>
          <button type="button" aria-pressed={exact} onClick={() => change({ match: "words" })}>
            Exact words
          </button>
        </div>
        {exact ? (
          <OpenInGraphiQL document={SEARCH} variables={variables} />
        ) : (
          <OpenInGraphiQL document={RECALL} variables={variables} />
        )}
      </div>
      <div className="card rows">
        {exact ? (
          <Paged
            document={SEARCH}
            variables={variables}
            options={WHILE_TYPING}
            pageInfo={({ search }) => search.pageInfo}
          >
            {({ search }) => (
              <>
                <Hits hits={search.hits} query={props.query} />
                {search.truncated && !search.pageInfo.hasNextPage && (
                  <p className="footnote">More matched than were ranked. Add a word or a filter.</p>
                )}
              </>
            )}
          </Paged>
        ) : (
          <Query document={RECALL} variables={variables} options={WHILE_TYPING}>
            {({ recall }) => (
              <>
                <Hits hits={recall.hits} query={props.query} />
                {!recall.complete && (
                  <p className="footnote">
                    Text that has no embedding yet is found by words alone.
                  </p>
                )}
              </>
            )}
          </Query>
        )}
      </div>
    </section>
  );
}

function Hits({ hits, query }: { hits: ResultOf<typeof SEARCH>["search"]["hits"]; query: string }) {
  if (!hits.length) return <Empty title="Nothing matches">Try other words or fewer filters.</Empty>;
  return hits.map(({ node, snippet }) => (
    <NodeRow key={node.id} node={node}>
      {snippet !== headline(node) && (
        <p className="snippet">
          {emphasised(plainSnippet(snippet, node.__typename === "Page"), query)}
        </p>
      )}
    </NodeRow>
  ));
}

function emphasised(text: string, query: string) {
  const words = query.match(/[\p{L}\p{N}]{4,}/gu);
  if (!words) return text;
  let position = 0;
  return text.split(new RegExp(`(${words.join("|")})`, "iu")).map((part, index) => {
    position += part.length;
    return index % 2 ? <b key={position}>{part}</b> : part;
  });
}
