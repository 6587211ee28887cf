package providertest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Drive is a fake Google Drive, with its API under /drive/v3. Of queries it knows `fullText contains 'words'`.
type Drive struct {
	Google
	api *http.ServeMux

	mu    sync.Mutex
	files []DriveFile
}

// DriveFile is a file in Drive. One of Google's own types, such as application/vnd.google-apps.document, can only be exported.
type DriveFile struct{ ID, Name, MimeType, Content string }

// NewDrive returns an empty Drive. token is the access token that it hands out and accepts.
func NewDrive(token string) *Drive {
	d := &Drive{Google: Google{Gate: Gate{token: token}, scope: "https://www.googleapis.com/auth/drive.readonly"}, api: http.NewServeMux()}
	d.api.HandleFunc("GET /drive/v3/files", d.search)
	d.api.HandleFunc("GET /drive/v3/files/{id}", d.get)
	d.api.HandleFunc("GET /drive/v3/files/{id}/export", d.get)
	return d
}

// AddFile adds a file and returns the ID that it gave it.
func (d *Drive) AddFile(file DriveFile) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	file.ID = fmt.Sprint("file-", len(d.files)+1)
	d.files = append(d.files, file)
	return file.ID
}

func (d *Drive) ServeHTTP(w http.ResponseWriter, r *http.Request) { d.serve(w, r, d.api) }

func (d *Drive) where(keep func(DriveFile) bool) []DriveFile {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.files), func(file DriveFile) bool { return !keep(file) })
}

func (f DriveFile) show() object { return object{"id": f.ID, "name": f.Name, "mimeType": f.MimeType} }

var driveQuery = regexp.MustCompile(`^trashed = false(?: and fullText contains '((?:[^'\\]|\\.)*)')?$`)

func (d *Drive) search(w http.ResponseWriter, r *http.Request) {
	query := driveQuery.FindStringSubmatch(r.FormValue("q"))
	if query == nil {
		googleError(w, http.StatusBadRequest, "Invalid Value")
		return
	}
	words := strings.NewReplacer(`\\`, `\`, `\'`, `'`).Replace(query[1])
	found := d.where(func(file DriveFile) bool { return strings.Contains(file.Name+" "+file.Content, words) })
	page, next := window(found, number(r.FormValue("pageToken"), 0), number(r.FormValue("pageSize"), 100))
	answer := object{"files": each(page, DriveFile.show)}
	if next > 0 {
		answer["nextPageToken"] = strconv.Itoa(next)
	}
	reply(w, http.StatusOK, answer)
}

var driveExports = map[string]string{
	"application/vnd.google-apps.document":     "text/plain",
	"application/vnd.google-apps.presentation": "text/plain",
	"application/vnd.google-apps.spreadsheet":  "text/csv",
}

func (d *Drive) get(w http.ResponseWriter, r *http.Request) {
	found := d.where(func(file DriveFile) bool { return file.ID == r.PathValue("id") })
	if len(found) == 0 {
		googleError(w, http.StatusNotFound, "File not found: "+r.PathValue("id"))
		return
	}
	switch file := found[0]; {
	case !strings.HasSuffix(r.URL.Path, "/export") && r.FormValue("alt") != "media":
		reply(w, http.StatusOK, file.show())
	case r.FormValue("mimeType") != driveExports[file.MimeType]:
		googleError(w, http.StatusBadRequest, "The requested conversion is not supported.")
	default:
		reply(w, http.StatusOK, []byte(file.Content))
	}
}
