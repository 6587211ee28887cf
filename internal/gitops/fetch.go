package gitops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/ambient-fleet/ambient/internal/urlguard"
)

const (
	maxDownload = 64 << 20
	maxUnpacked = 256 << 20
	fetchTime   = time.Minute
)

var (
	errTooLarge = fmt.Errorf("it is over the limit of %d MiB, or %d MiB unpacked: keep the fleet in a smaller repository", maxDownload>>20, maxUnpacked>>20)
	commitID    = regexp.MustCompile(`^[0-9a-f]{4,40}$`)
)

// Commit is a revision that was fetched.
type Commit struct {
	ID    string
	Files fs.FS // no link in it leads outside; it is not for concurrent use
}

// Fetch returns the commit that a source names now. Its errors hold no secret.
func (s Source) Fetch(ctx context.Context, guard urlguard.Guard) (Commit, error) {
	u, err := s.locate(guard)
	if err != nil {
		return Commit{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTime, fmt.Errorf("it took over the limit of %v", fetchTime))
	defer cancel()
	commit, err := s.fetch(ctx, guard, u)
	if err != nil {
		return Commit{}, transient{fmt.Errorf("cannot fetch %s: %s", s.URL, s.explain(cmp.Or(context.Cause(ctx), err)))}
	}
	root, err := commit.Tree()
	return Commit{ID: commit.Hash.String(), Files: newCheckout(root)}, err
}

// uploader is git's upload-pack service, at the other end of a connection.
type uploader interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	Close() error
}

func (s Source) fetch(ctx context.Context, guard urlguard.Guard, u *url.URL) (_ *object.Commit, err error) {
	var remote uploader
	switch u.Scheme {
	case "file":
		return readLocal(u.Path, s.Revision)
	case "ssh":
		remote, err = s.dialSSH(ctx, guard, u)
	default:
		client := guard.Client()
		defer client.CloseIdleConnections()
		remote, err = s.dialHTTP(client, u)
	}
	if err != nil {
		return nil, err
	}
	defer remote.Close()
	return download(ctx, remote, s.Revision)
}

func (s Source) dialHTTP(client *http.Client, u *url.URL) (uploader, error) {
	endpoint, err := transport.NewEndpoint(strings.TrimRight(u.String(), "/"))
	if err != nil {
		return nil, err
	}
	var auth transport.AuthMethod
	if s.Credential != nil {
		auth = &githttp.BasicAuth{Username: "oauth2", Password: s.Credential.Token}
	}
	return githttp.NewClient(&http.Client{Transport: bounded{client}, CheckRedirect: client.CheckRedirect}).NewUploadPackSession(endpoint, auth)
}

// refNames are the references that a revision can mean, in the order in which git tries them.
func refNames(revision string) []string {
	return []string{revision, "refs/tags/" + revision, "refs/heads/" + revision}
}

// download gets one commit without its history, unless only a search of the history can find it.
func download(ctx context.Context, remote uploader, revision string) (*object.Commit, error) {
	offer, err := remote.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, err
	}
	request := packp.NewUploadPackRequest()
	for _, welcome := range []capability.Capability{capability.Shallow, capability.NoProgress, capability.OFSDelta} {
		if offer.Capabilities.Supports(welcome) {
			_ = request.Capabilities.Set(welcome) // none takes an argument
		}
	}
	wanted := advertised(offer, revision)
	switch {
	case !wanted.IsZero():
		request.Wants = []plumbing.Hash{wanted}
		if offer.Capabilities.Supports(capability.Shallow) {
			request.Depth = packp.DepthCommits(1)
		}
	case commitID.MatchString(revision):
		for name, id := range offer.References {
			if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
				request.Wants = append(request.Wants, id)
			}
		}
	default:
		return nil, errNoRevision(revision)
	}
	response, err := remote.UploadPack(ctx, request)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	pack, err := io.ReadAll(response)
	if err != nil {
		return nil, err
	}
	objects, err := unpack(bytes.NewReader(pack))
	if err != nil {
		return nil, err
	} else if wanted.IsZero() {
		return search(objects, revision)
	}
	return peel(objects, wanted)
}

// advertised returns the object that the server will send for a revision, or the zero hash.
func advertised(offer *packp.AdvRefs, revision string) plumbing.Hash {
	if plumbing.IsHash(revision) { // a branch of that name must not stand in for a pinned commit
		id := plumbing.NewHash(revision)
		for _, tip := range offer.References {
			if tip == id {
				return id
			}
		}
		if offer.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
			return id
		}
		return plumbing.ZeroHash
	}
	if revision == "HEAD" && offer.Head != nil {
		return *offer.Head
	}
	for _, name := range refNames(revision) {
		if id, ok := offer.References[name]; ok {
			return id
		}
	}
	return plumbing.ZeroHash
}

// peel follows annotated tags to their commit.
func peel(objects storer.EncodedObjectStorer, id plumbing.Hash) (*object.Commit, error) {
	for {
		tag, err := object.GetTag(objects, id)
		if err != nil {
			return object.GetCommit(objects, id)
		}
		id = tag.Target
	}
}

// search finds the one commit whose id begins with the revision.
func search(objects storer.EncodedObjectStorer, revision string) (*object.Commit, error) {
	commits, err := objects.IterEncodedObjects(plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	var found []plumbing.Hash
	err = commits.ForEach(func(commit plumbing.EncodedObject) error {
		if strings.HasPrefix(commit.Hash().String(), revision) && !slices.Contains(found, commit.Hash()) {
			found = append(found, commit.Hash())
		}
		return nil
	})
	switch {
	case err != nil || len(found) == 0:
		return nil, cmp.Or(err, errNoRevision(revision))
	case len(found) > 1:
		return nil, fmt.Errorf("%d commits begin with %s: give more of the id", len(found), revision)
	}
	return object.GetCommit(objects, found[0])
}

func errNoRevision(revision string) error {
	return fmt.Errorf("it has no branch, tag or commit %q", revision)
}

// explain leaves out the bodies of refusals, in which a server may repeat what it was sent.
func (s Source) explain(err error) string {
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		err = unexpected.Err
	}
	if refusal, ok := errors.AsType[*githttp.Err](err); ok {
		return fmt.Sprintf("its server answered with status %d", refusal.StatusCode())
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return errTooLarge.Error()
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		return "access was refused: set source_credential_id to a credential that may read it"
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return "there is no such repository, or it is private and needs source_credential_id"
	}
	return s.Credential.Redact(err.Error())
}
