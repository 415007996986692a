import { useState } from "react";
import { SEARCH } from "../home/Results";
import { SearchBox } from "../home/SearchBox";
import { Query } from "../parts/Query";
import { counted } from "../parts/words";
import { NodeList } from "./NodeList";
import type { Picture } from "./picture";

interface Props {
  workspaceId: string;
  path: Picture["path"];
  findPathTo: (id: string) => void;
  onChoose: (id: string) => void;
}

export function PathFinder({ workspaceId, path, findPathTo, onChoose }: Props) {
  const [query, setQuery] = useState("");
  if (path) {
    return (
      <section aria-label="Path">
        <h2 className="label">
          {path.visits.length ? `Path of ${counted(path.links.length, "link")}` : "No path found"}
        </h2>
        <NodeList nodes={path.visits.map(({ node }) => node)} onChoose={onChoose} />
        <button type="button" className="more" onClick={() => findPathTo("")}>
          Clear the path
        </button>
      </section>
    );
  }
  return (
    <section aria-label="Path">
      <h2 className="label">Shortest path</h2>
      <SearchBox label="Find a path to" placeholder="To…" value={query} onChange={setQuery} />
      {query.trim() && (
        <Query document={SEARCH} variables={{ query, filter: { workspaceId, allScopes: true } }}>
          {({ search }) =>
            search.hits.length ? (
              <NodeList
                nodes={search.hits.slice(0, 6).map((hit) => hit.node)}
                onChoose={findPathTo}
              />
            ) : (
              <p className="footnote">Nothing matches.</p>
            )
          }
        </Query>
      )}
    </section>
  );
}
