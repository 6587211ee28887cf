//go:build browser

// Package console uses the web console in Chromium, as a person does.
package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// browser is a tab of a Chromium with a new profile. The test fails if a page throws an
// exception or breaks its security policy.
type browser struct {
	t   testing.TB
	ctx context.Context
	// site is where the console's server is.
	site string
}

func newBrowser(t testing.TB, site string) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	require.NoError(t, err, "this test needs Chromium: apt-get install chromium")
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.StartTimeout(harness.Patience),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
	})...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx, site: site}
	b.do(chromedp.EmulateViewport(1280, 800))

	var faults harness.Output
	messages, questions := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	go func() {
		for message := range messages {
			if message.IsException() || message.Type == chromedp.ConsoleError && message.Source != "network" {
				fmt.Fprintln(&faults, message)
			}
		}
	}()
	go func() {
		for question, err := range questions {
			if err == nil && question.Type != page.DialogTypeConfirm {
				fmt.Fprintln(&faults, "a script ran:", question.Message)
			}
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) // the tab may have closed
		}
	}()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the page showed:\n%.4000s", b.text("body"))
		}
		closeTab()
		require.Empty(t, faults.String())
	})
	return b
}

// signedIn returns a browser that has followed the link which ambient up printed.
func signedIn(t testing.TB, p *harness.Platform, site string) *browser {
	t.Helper()
	b := newBrowser(t, site)
	b.open(p.Server.Await(`Console +\S+/ui(/\S+)`)[1])
	b.see("Audit log")
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// open loads one of the console's pages afresh.
func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.site+"/ui"+path))
}

// evaluate calls a JavaScript function in the page. That fails while the page is being replaced.
func evaluate[T any](b *browser, function string, args ...any) (T, error) {
	encoded, err := json.Marshal(append([]any{}, args...))
	require.NoError(b.t, err)
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise))
}

// until waits for a JavaScript function to return true.
func (b *browser) until(what, function string, args ...any) {
	b.t.Helper()
	harness.Eventually(b.t, what, func() bool {
		holds, err := evaluate[bool](b, function, args...)
		return err == nil && holds
	})
}

// text returns what the first element that matches a selector shows.
func (b *browser) text(selector string) string {
	text, _ := evaluate[string](b, `selector => document.querySelector(selector)?.innerText ?? ""`, selector)
	return text
}

func (b *browser) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		harness.Eventually(b.t, "the page shows "+text, func() bool { return strings.Contains(b.text("body"), text) })
	}
}

func (b *browser) seeNo(text string) {
	b.t.Helper()
	b.until("the page loses "+text, `text => !document.body.innerText.includes(text)`, text)
}

// findControl finds the first link, button or field that a person could use, by the first line of its name.
const findControl = `name => [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, summary, input, textarea, select")]
	.find(control => control.checkVisibility() && control.ariaDisabled !== "true" &&
		(control.ariaLabel ?? control.labels?.[0]?.innerText ?? control.innerText).trim().split("\n")[0] === name)`

// focus moves to a control as the Tab key would.
func (b *browser) focus(name string) {
	b.t.Helper()
	b.until("there is a control named "+name, `name => { const control = (`+findControl+`)(name); control?.focus(); return document.activeElement === control }`, name)
}

// press uses each control with the keyboard, so whatever these tests do needs no mouse.
func (b *browser) press(names ...string) {
	b.t.Helper()
	for _, name := range names {
		b.focus(name)
		b.do(chromedp.KeyEvent("\r"))
	}
}

// fill replaces the text of a field.
func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.focus(name)
	b.until("its text is selected", `() => { document.activeElement.select(); return true }`)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(b.t, err)
}

// choose picks an option of a list by typing it.
func (b *browser) choose(name, option string) {
	b.t.Helper()
	b.focus(name)
	b.until("it offers "+option, `option => [...document.activeElement.options].some(each => each.text === option)`, option)
	b.do(chromedp.KeyEvent(option))
}

func (b *browser) path() string {
	b.t.Helper()
	path, err := evaluate[string](b, `() => location.pathname.slice("/ui".length) + location.search`)
	require.NoError(b.t, err)
	return path
}

// pace is slow enough for a page to draw a reply in pieces.
const pace = 20 * time.Millisecond
