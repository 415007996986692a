// Where a wikilink in an entry, a turn or an insight leads.
import { Link, Redirect } from "wouter";
import { graphql } from "../api/graphql";
import { addressOf, useParameters } from "../parts/address";
import { Query } from "../parts/Query";
import { Empty } from "../parts/states";

const PAGE = graphql(`
  query PageByName($slug: String!, $workspaceId: ID) {
    page(slug: $slug, workspaceId: $workspaceId) { id }
  }
`);

export function PageByName() {
  const [parameters] = useParameters();
  const slug = parameters.get("name") ?? "";
  return (
    <Query document={PAGE} variables={{ slug, workspaceId: parameters.get("workspace") }}>
      {({ page }) =>
        page ? (
          <Redirect to={addressOf(page.id) + location.hash} replace />
        ) : (
          <Empty title={`No page is called “${slug}”`}>
            <Link href={`/?q=${encodeURIComponent(slug)}`}>Search for it</Link>
          </Empty>
        )
      }
    </Query>
  );
}
