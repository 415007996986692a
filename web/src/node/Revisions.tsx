import { Link } from "wouter";
import { graphql, type ResultOf } from "../api/graphql";
import { useParameters } from "../parts/address";
import { OpenInGraphiQL } from "../parts/OpenInGraphiQL";
import { Paged, Query } from "../parts/Query";
import { Empty } from "../parts/states";
import { Time } from "../parts/Time";
import { Diff } from "../text/Diff";

const REVISIONS = graphql(`
  query Revisions($id: ID!, $after: String) {
    node(id: $id) {
      __typename
      ... on Page {
        version
        revisions(after: $after) {
          nodes { version agent author { name } createdAt }
          pageInfo { hasNextPage endCursor }
        }
      }
    }
  }
`);

const CHANGE = graphql(`
  query Change($id: ID!, $before: Int!, $after: Int!) {
    node(id: $id) {
      __typename
      ... on Page {
        before: revision(version: $before) { title content }
        after: revision(version: $after) { title content }
      }
    }
  }
`);

const pageIn = ({ node }: ResultOf<typeof REVISIONS>) =>
  node?.__typename === "Page" ? node : undefined;

export function Revisions({ id }: { id: string }) {
  const [parameters] = useParameters();
  return (
    <Query document={REVISIONS} variables={{ id }}>
      {(data) => {
        const shown = Number(parameters.get("version")) || pageIn(data)?.version;
        if (!shown) return <Empty title="There are no revisions" />;
        const variables = { id, before: shown - 1, after: shown };
        return (
          <div className="columns">
            <section>
              <h2 className="label">What version {shown} changed</h2>
              <Change key={shown} variables={variables} />
            </section>
            <aside aria-label="Versions">
              <div className="card rows">
                <Paged
                  document={REVISIONS}
                  variables={{ id }}
                  pageInfo={(page) => pageIn(page)?.revisions.pageInfo}
                >
                  {(page) =>
                    pageIn(page)?.revisions.nodes.map(({ version, agent, author, createdAt }) => (
                      <Link
                        key={version}
                        className="version"
                        href={`/node/${id}/revisions?version=${version}`}
                        aria-current={version === shown}
                      >
                        <b>Version {version}</b>
                        <span className="meta dotted">
                          <span>{agent ?? author.name}</span>
                          <Time at={createdAt} />
                        </span>
                      </Link>
                    ))
                  }
                </Paged>
              </div>
              <OpenInGraphiQL document={CHANGE} variables={variables} />
            </aside>
          </div>
        );
      }}
    </Query>
  );
}

function Change({ variables }: { variables: { id: string; before: number; after: number } }) {
  return (
    <Query document={CHANGE} variables={variables}>
      {({ node }) => {
        if (node?.__typename !== "Page" || !node.after) return <Empty title="No such version" />;
        const { before, after } = node;
        return (
          <>
            {before && before.title !== after.title && (
              <p className="meta context">
                Renamed from “{before.title}” to “{after.title}”.
              </p>
            )}
            <Diff before={before?.content ?? ""} after={after.content} />
          </>
        );
      }}
    </Query>
  );
}
