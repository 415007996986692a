import { send } from "../api/client";
import { graphql } from "../api/graphql";
import { useRefreshOn } from "../api/live";
import { useWritableWorkspaces } from "../api/viewer";
import { Badge } from "../parts/NodeCard";
import { act } from "../parts/Notices";
import { Query } from "../parts/Query";
import { counted, sentenceCase } from "../parts/words";

const JOBS = graphql(`
  query Jobs($workspaceId: ID) {
    jobCounts(workspaceId: $workspaceId) { running pending failed }
    jobs(workspaceId: $workspaceId, onlyErrors: true, first: 5) {
      nodes { kind key status error workspace { id name } }
    }
  }
`);

const PROGRESS = graphql(`
  subscription JobProgress {
    jobProgress { counts { running pending failed } jobs { error } }
  }
`);

const RETRY = graphql(`
  mutation Retry($workspaceId: ID) { retryJobs(workspaceId: $workspaceId) }
`);

export function Jobs({ workspaceId }: { workspaceId: string | null | undefined }) {
  useRefreshOn(PROGRESS, JOBS);
  const canRetry = useWritableWorkspaces().length > 0;
  const retry = () =>
    act(async () => {
      const { retryJobs } = await send(RETRY, { workspaceId });
      return { text: `Retrying ${counted(retryJobs ?? 0, "job")}.` };
    });
  return (
    <section>
      <div className="heading">
        <h2>Background jobs</h2>
      </div>
      <div className="card rows">
        <Query document={JOBS} variables={{ workspaceId }}>
          {({ jobCounts, jobs }) => (
            <>
              <dl className="figures">
                {Object.entries(jobCounts).map(([name, count]) => (
                  <div key={name} className={count ? name : undefined}>
                    <dt>{sentenceCase(name)}</dt>
                    <dd>{count.toLocaleString()}</dd>
                  </div>
                ))}
              </dl>
              {jobs.nodes.map((job) => (
                <div key={job.workspace.id + job.kind + job.key} className="job">
                  <div className="line">
                    <b>{sentenceCase(job.kind)}</b>
                    <span className="meta">{job.workspace.name}</span>
                    <Badge status={job.status} />
                  </div>
                  <p className="meta">{job.error}</p>
                </div>
              ))}
              {canRetry && jobCounts.failed > 0 && (
                <button type="button" className="more" onClick={retry}>
                  Retry failed jobs
                </button>
              )}
            </>
          )}
        </Query>
      </div>
    </section>
  );
}
