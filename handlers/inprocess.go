package handlers

import (
	"net/http"
	"net/http/httptest"
)

// inProcess answers a client's requests without a connection. It holds each response whole, so it is not for streams.
type inProcess struct{ handler http.Handler }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body == nil {
		r.Body = http.NoBody
	}
	response := httptest.NewRecorder()
	p.handler.ServeHTTP(response, r)
	return response.Result(), nil
}
