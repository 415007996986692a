import { Link } from "wouter";
import { send } from "../api/client";
import { type Filter, graphql } from "../api/graphql";
import { useWritableWorkspaces } from "../api/viewer";
import { addressOf } from "../parts/address";
import { Icon } from "../parts/Icon";
import { act } from "../parts/Notices";
import { Paged } from "../parts/Query";
import { Time } from "../parts/Time";
import { sentenceCase } from "../parts/words";

const INSIGHTS = graphql(`
  query Insights($filter: Filter, $after: String) {
    insights(filter: $filter, first: 5, after: $after) {
      nodes { id title kind createdAt workspace { id } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

const ARCHIVE = graphql(`
  mutation ArchiveInsight($id: ID!, $archived: Boolean!) {
    archiveInsight(id: $id, archived: $archived) { id }
  }
`);

function archive(id: string, archived: boolean): Promise<void> {
  return act(async () => {
    await send(ARCHIVE, { id, archived });
    return archived ? { text: "Archived.", undo: () => archive(id, false) } : { text: "Restored." };
  });
}

export function Insights({ filter }: { filter: Filter }) {
  const writable = useWritableWorkspaces().map(({ id }) => id);
  return (
    <section>
      <div className="heading">
        <h2>New insights</h2>
      </div>
      <div className="card rows">
        <Paged document={INSIGHTS} variables={{ filter }} pageInfo={(d) => d.insights.pageInfo}>
          {({ insights }) =>
            insights.nodes.length ? (
              insights.nodes.map((insight) => (
                <article key={insight.id} className="row">
                  <div>
                    <h3>
                      <Link href={addressOf(insight.id)} className="covering">
                        {insight.title}
                      </Link>
                    </h3>
                    <span className="meta dotted">
                      <span>{sentenceCase(insight.kind)}</span>
                      <Time at={insight.createdAt} />
                    </span>
                  </div>
                  {writable.includes(insight.workspace.id) && (
                    <button
                      type="button"
                      className="plain"
                      title="Archive"
                      onClick={() => archive(insight.id, true)}
                    >
                      <Icon name="check" />
                    </button>
                  )}
                </article>
              ))
            ) : (
              <p className="footnote">Nothing new. What your agents notice appears here.</p>
            )
          }
        </Paged>
      </div>
    </section>
  );
}
