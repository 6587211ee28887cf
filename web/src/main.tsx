import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Route, Router, Switch } from "wouter";
import { queries } from "./api";
import { Agent } from "./pages/Agent";
import { Application, Applications } from "./pages/Applications";
import { Audit } from "./pages/Audit";
import { Credential, Credentials } from "./pages/Credentials";
import { Fleet } from "./pages/Fleet";
import { Project } from "./pages/Project";
import { Reference } from "./pages/Reference";
import { Schedule } from "./pages/Schedules";
import { Sessions } from "./pages/Sessions";
import { Spend } from "./pages/Spend";
import { Session } from "./session/Session";
import { Shell } from "./Shell";
import { Login } from "./signin/Login";
import { storedSignIn } from "./signin/stored";
import { applyStoredTheme } from "./theme";
import { Empty } from "./ui/Empty";
import { Page } from "./ui/Page";
import "./styles/index.css";

function Pages() {
  return (
    <Switch>
      <Route path="/" component={Fleet} />
      <Route path="/projects/:project/agents/:agent/:tab?">{(at) => <Agent {...at} />}</Route>
      <Route path="/projects/:project/schedules/:schedule">{(at) => <Schedule {...at} />}</Route>
      <Route path="/projects/:project/:tab?">{(at) => <Project {...at} />}</Route>
      <Route path="/sessions" component={Sessions} />
      <Route path="/sessions/:id/:tab?">{(at) => <Session key={at.id} {...at} />}</Route>
      <Route path="/applications" component={Applications} />
      <Route path="/applications/:id">{(at) => <Application {...at} />}</Route>
      <Route path="/credentials" component={Credentials} />
      <Route path="/credentials/:id">{(at) => <Credential {...at} />}</Route>
      <Route path="/spend" component={Spend} />
      <Route path="/audit" component={Audit} />
      <Route path="/api/:operation?">{(at) => <Reference {...at} />}</Route>
      <Route>
        <Page title="Not found">
          <Empty title="There is no such page">Check the address, or choose a page from the menu.</Empty>
        </Page>
      </Route>
    </Switch>
  );
}

applyStoredTheme();
const signedIn = storedSignIn() !== undefined && location.pathname !== "/ui/login";
createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Router base="/ui">
      {signedIn ? (
        <Shell>
          <Pages />
        </Shell>
      ) : (
        <Login />
      )}
    </Router>
  </QueryClientProvider>,
);
