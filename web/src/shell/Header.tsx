import { useEffect } from "react";
import { Link, useLocation } from "wouter";
import { useQuery } from "../api/client";
import { graphql } from "../api/graphql";
import { signOut } from "../api/session";
import { useWritableWorkspaces } from "../api/viewer";
import { Icon } from "../parts/Icon";
import { shortcutOf } from "../parts/keyboard";
import { Tab } from "../parts/Tab";

const WAITING = graphql(`
  query Waiting {
    reviewQueue {
      contradictions { totalCount }
      corrections { totalCount }
      stale { totalCount }
      unverified { totalCount }
    }
  }
`);

export function Header({ name }: { name: string }) {
  const [, navigate] = useLocation();
  const lists = Object.values(useQuery(WAITING, {}).data?.reviewQueue ?? {});
  const waiting = lists.reduce((sum, list) => sum + list.totalCount, 0);
  const canWrite = useWritableWorkspaces().length > 0;

  useEffect(() => {
    function search(event: KeyboardEvent) {
      if (shortcutOf(event) !== "/") return;
      event.preventDefault();
      if (location.pathname !== "/") navigate("/");
      requestAnimationFrame(() => document.getElementById("search")?.focus());
    }
    addEventListener("keydown", search);
    return () => removeEventListener("keydown", search);
  }, [navigate]);

  return (
    <header className="top">
      <div>
        <Link href="/" className="brand" aria-label="OceanDB">
          <img src="/assets/icon.svg" alt="" />
          <span className="wide-only">OceanDB</span>
        </Link>
        <nav aria-label="Main">
          <Tab href="/">Home</Tab>
          <Tab href="/review">
            Review {waiting > 0 && <span className="count">{waiting.toLocaleString()}</span>}
          </Tab>
          {canWrite && <Tab href="/write">Write</Tab>}
          <a href="/graphql" className="wide-only">
            GraphiQL
          </a>
        </nav>
        <span className="meta wide-only">{name}</span>
        <button type="button" className="plain" onClick={signOut} title="Sign out">
          <Icon name="leave" />
        </button>
      </div>
    </header>
  );
}
