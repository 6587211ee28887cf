package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/oauth2"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

type drive struct{ *service }

var driveTools = []tool[drive]{
	reads("search", "Find files in Google Drive by their name or content.", drive.search),
	reads("read", "Read a text file in Google Drive. Docs and Slides come as text, and a spreadsheet's first sheet as CSV.", drive.read),
}

func connectDrive(ctx context.Context, with credential.Credential) (drive, error) {
	exchange := &http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, exchange)
	tokens, _, err := with.Google(ctx, "https://www.googleapis.com/auth/drive.readonly")
	if err != nil {
		return drive{}, err
	}
	base := cmp.Or(strings.TrimSuffix(strings.TrimRight(with.URL, "/"), "/drive/v3"), "https://www.googleapis.com")
	api, err := newService("Google Drive", base+"/drive/v3", func(r *http.Request) error {
		token, err := tokens.Token()
		if err != nil {
			return &refusal{message: fmt.Sprintf("Google gave no token for the service account: %v. If its key is no longer valid, %s.", err, updateCredential)}
		}
		token.SetAuthHeader(r)
		return nil
	})
	return drive{api}, err
}

type driveFile struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	MimeType string `json:"mimeType"`
	Modified string `json:"modifiedTime,omitempty"`
}

type driveSearchInput struct {
	Query string `json:"query,omitempty" jsonschema:"words to look for; every file if left out"`
	Page  string `json:"page,omitempty" jsonschema:"as the previous answer gave it"`
}

func (d drive) search(ctx context.Context, in driveSearchInput) (any, error) {
	filter := "trashed = false"
	if in.Query != "" {
		filter += " and fullText contains '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(in.Query) + "'"
	}
	var found struct {
		Files         []driveFile
		NextPageToken string
	}
	err := d.do(ctx, request{path: "/files", query: url.Values{
		"q": {filter}, "pageSize": {strconv.Itoa(pageSize)}, "pageToken": {in.Page}, "fields": {"nextPageToken,files(id,name,mimeType,modifiedTime)"},
		"corpora": {"allDrives"}, "supportsAllDrives": {"true"}, "includeItemsFromAllDrives": {"true"},
	}}, &found)
	return listing[driveFile]{nextPage(found.NextPageToken), found.Files}, err
}

type driveReadInput struct {
	ID string `json:"id" jsonschema:"the file's ID, as search gives it"`
	excerptInput
}

var (
	driveID      = regexp.MustCompile(`^[\w-]+$`)
	driveExports = map[string]string{"document": "text/plain", "presentation": "text/plain", "spreadsheet": "text/csv"}
)

func (d drive) read(ctx context.Context, in driveReadInput) (any, error) {
	if !driveID.MatchString(in.ID) {
		return nil, fmt.Errorf("id must be a file's ID as search gives it, not %q", in.ID)
	}
	var file driveFile
	call := request{path: "/files/" + in.ID, query: url.Values{"supportsAllDrives": {"true"}}}
	if err := d.do(ctx, call, &file); err != nil {
		return nil, err
	}
	switch kind, isGoogles := strings.CutPrefix(file.MimeType, "application/vnd.google-apps."); {
	case !isGoogles:
		call.query.Set("alt", "media")
	case driveExports[kind] == "":
		return nil, fmt.Errorf("%q is a %s, which has no text: name a document, spreadsheet, presentation or text file", file.Name, kind)
	default:
		call = request{path: call.path + "/export", query: url.Values{"mimeType": {driveExports[kind]}}}
	}
	var content []byte
	if err := d.do(ctx, call, &content); err != nil {
		return nil, err
	}
	return in.excerpt(content)
}
