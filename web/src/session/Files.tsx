import type { Session, WorkspaceEntry } from "@ambient-fleet/sdk";
import { useQuery } from "@tanstack/react-query";
import { File, Folder } from "lucide-react";
import { Link } from "wouter";
import { api, useLive } from "../api";
import { bytes, unmasked } from "../format";
import { to } from "../links";
import { isActive } from "../state";
import { Action } from "../ui/Action";
import { Code } from "../ui/Code";
import { download } from "../ui/download";
import { Empty } from "../ui/Empty";
import { useParameter } from "../ui/Filters";
import { Loaded } from "../ui/Loaded";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";

const mostShown = 512 * 1024;

function address(session: Session, directory: string, file = ""): string {
  return `${to.session(session.id)}/files?${new URLSearchParams({ directory, file }).toString()}`;
}

/** A session's workspace, which only its runner can read. */
export function Files({ session }: { session: Session }) {
  if (session.phase === "Running") return <Workspace session={session} />;
  if (isActive(session.phase)) return <Empty title="The session is not running yet">Its files appear here once it runs.</Empty>;
  return (
    <Empty title="The session is not running" action={<Action className="primary" run={() => api.startSession({ path: { session_id: session.id } })}>Resume</Action>}>
      Its workspace is kept. Resume it to look at the files.
    </Empty>
  );
}

function Workspace({ session }: { session: Session }) {
  const [directory] = useParameter("directory");
  const [file] = useParameter("file");
  const listing = useLive("listWorkspace", { path: { session_id: session.id }, query: { path: directory } }, { refetchInterval: 5000 });
  const folders = directory.split("/").filter(Boolean);
  return (
    <>
      <nav className="trail path" aria-label="Folders">
        <Link href={address(session, "")}>workspace</Link>
        {folders.map((name, index) => <Link key={index} href={address(session, folders.slice(0, index + 1).join("/"))}>{unmasked(name)}</Link>)}
      </nav>
      <Loaded query={listing}>
        {({ items }) => {
          const chosen = items.find((entry) => entry.name === file && !entry.isDir);
          if (chosen) return <Contents session={session} file={chosen} />;
          return items.length === 0 ? <Empty title="This folder is empty">What the agent writes here appears as it works.</Empty> : (
            <Table
              rows={items.toSorted((a, b) => Number(b.isDir) - Number(a.isDir))}
              keyOf={(entry) => entry.name}
              columns={{
                Name: (entry) => (
                  <Link className="named" href={entry.isDir ? address(session, [...folders, entry.name].join("/")) : address(session, directory, entry.name)}>
                    {entry.isDir ? <Folder /> : <File />}{unmasked(entry.name)}
                  </Link>
                ),
                Size: (entry) => !entry.isDir && bytes(entry.size),
                Changed: (entry) => <Time at={entry.modifiedAt} />,
              }}
            />
          );
        }}
      </Loaded>
    </>
  );
}

function Contents({ session, file }: { session: Session; file: WorkspaceEntry }) {
  const read = () => api.getWorkspaceFile({ path: { session_id: session.id, path: file.path } });
  const text = useQuery({
    queryKey: ["file", session.id, file],
    queryFn: async () => (file.size > mostShown ? null : (await read()).text()),
    refetchInterval: false,
  });
  return (
    <>
      <div className="heading">
        <h2>{unmasked(file.name)}</h2>
        <span className="muted">{bytes(file.size)}</span>
        <div className="actions"><Action run={async () => download(await read(), file.name)}>Download</Action></div>
      </div>
      <Loaded query={text}>
        {(contents) => contents === null || contents.includes("\0")
          ? <Empty title="This file is not shown">It is large, or it is not text. Download it instead.</Empty>
          : <Code whole>{contents}</Code>}
      </Loaded>
    </>
  );
}
