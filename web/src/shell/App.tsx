// The frame around every view, and the address of each.
import { useEffect, useRef } from "react";
import { Route, Switch, useLocation } from "wouter";
import { useQuery } from "../api/client";
import { graphql } from "../api/graphql";
import { useRefreshOn } from "../api/live";
import { ViewerContext, WHO } from "../api/viewer";
import { Home } from "../home/Home";
import { NodeView } from "../node/NodeView";
import { PageByName } from "../node/PageByName";
import { WriteEntry } from "../node/WriteEntry";
import { Notices } from "../parts/Notices";
import { Questions } from "../parts/Questions";
import { Empty, Failure, Loading } from "../parts/states";
import { Review } from "../review/Review";
import { Header } from "./Header";
import { SignIn } from "./SignIn";

const CHANGES = graphql("subscription Changes { changes { id } }");

export function App() {
  const { data, error, mutate } = useQuery(WHO, {});
  if (error?.code === "UNAUTHENTICATED") return <SignIn />;
  if (!data) return <main>{error ? <Failure error={error} retry={mutate} /> : <Loading />}</main>;
  return (
    <ViewerContext value={data.viewer}>
      <a className="skip" href="#view">
        Skip to content
      </a>
      <Header name={data.viewer.user.name} />
      <View />
      <Notices />
      <Questions />
    </ViewerContext>
  );
}

function View() {
  useRefreshOn(CHANGES);
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) {
      main.current?.focus({ preventScroll: true });
    }
  }, [path]);
  return (
    <main id="view" ref={main} tabIndex={-1}>
      <Switch>
        <Route path="/" component={Home} />
        <Route path="/review" component={Review} />
        <Route path="/write" component={WriteEntry} />
        <Route path="/page" component={PageByName} />
        <Route path="/node/:id/:tab?">
          {({ id, tab }) => <NodeView key={id} id={id} tab={tab ?? ""} />}
        </Route>
        <Route>
          <Empty title="There is nothing at this address" />
        </Route>
      </Switch>
    </main>
  );
}
