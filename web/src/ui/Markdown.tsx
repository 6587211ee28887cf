import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "./Boundary";

// Parsing more than this would freeze the page.
const mostParsed = 50_000;

/** A relative link means a file of the agent's, and one to the console could sign the reader in as someone else. */
function leadsElsewhere(href = ""): boolean {
  return /^(https?:\/\/|mailto:)/i.test(href) && URL.canParse(href) && new URL(href).origin !== location.origin;
}

const components: Components = {
  a: ({ href, children }) => leadsElsewhere(href) ? <a href={href} title={href} target="_blank" rel="noreferrer">{children}</a> : children,
  // An image's address could carry off what the agent has read, so none is loaded.
  img: ({ src, alt }) => <span className="muted">[image: {alt} {src}]</span>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  table: ({ children }) => <div className="scrolls" tabIndex={0}><table>{children}</table></div>,
};
const plugins = [remarkGfm];

/** Untrusted Markdown. HTML in it stays text. */
export const Markdown = memo(function Markdown({ children: text }: { children: string }) {
  const plain = <p className="plain">{text}</p>;
  return text.length > mostParsed ? plain : (
    <Boundary fallback={plain}>
      <div className="markdown"><ReactMarkdown components={components} remarkPlugins={plugins}>{text}</ReactMarkdown></div>
    </Boundary>
  );
});
