import { useQuery } from "../api/client";
import { useParameters } from "../parts/address";
import { Activity, activityVariables, RECENT, recentNodes } from "./Activity";
import { Filters, useFilters } from "./Filters";
import { Insights } from "./Insights";
import { Jobs } from "./Jobs";
import { Results } from "./Results";
import { SearchBox } from "./SearchBox";
import { Welcome } from "./Welcome";

export function Home() {
  const [parameters, change] = useParameters();
  const { filter, kind } = useFilters();
  const query = parameters.get("q") ?? "";
  const everything = useQuery(RECENT, activityVariables({}, undefined)).data;
  if (everything && !recentNodes(everything).length && !parameters.size) return <Welcome />;
  return (
    <>
      <title>{query ? `${query} · OceanDB` : "OceanDB"}</title>
      <search className="finder">
        <h1>What do your agents know?</h1>
        <SearchBox
          id="search"
          label="Search or ask"
          placeholder="Ask a question, or search"
          value={query}
          onChange={(q) => change({ q })}
        />
        <Filters />
      </search>
      <div className="columns">
        {query.trim() ? (
          <Results query={query} filter={filter} kind={kind} />
        ) : (
          <Activity filter={filter} kind={kind} />
        )}
        <aside aria-label="Insights and jobs">
          <Insights filter={filter} />
          <Jobs workspaceId={filter.workspaceId} />
        </aside>
      </div>
    </>
  );
}
