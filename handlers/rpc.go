package handlers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"

	"connectrpc.com/connect"
	"connectrpc.com/grpchealth"
	"connectrpc.com/grpcreflect"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ambient-fleet/ambient/gen/oas"
	ambientv1 "github.com/ambient-fleet/ambient/gen/proto/ambient/v1"
	"github.com/ambient-fleet/ambient/gen/proto/ambient/v1/ambientv1connect"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/input"
	"github.com/ambient-fleet/ambient/sdk"
)

var services = []string{
	ambientv1connect.SessionServiceName, ambientv1connect.ProjectServiceName, ambientv1connect.ProjectSettingsServiceName,
	ambientv1connect.UserServiceName, ambientv1connect.InboxServiceName,
}

// rpcs serves gRPC and Connect. A unary RPC is passed to its REST operation, and a stream is
// admitted under that operation's rule, so there is one decision and one validation for both.
type rpcs struct{ s *Server }

func (s *Server) mountRPCs(mux *http.ServeMux) {
	limit := connect.WithReadMaxBytes(input.MaxBody)
	mux.Handle(ambientv1connect.NewSessionServiceHandler(rpcs{s}, limit))
	mux.Handle(ambientv1connect.NewProjectServiceHandler(rpcs{s}, limit))
	mux.Handle(ambientv1connect.NewProjectSettingsServiceHandler(rpcs{s}, limit))
	mux.Handle(ambientv1connect.NewUserServiceHandler(rpcs{s}, limit))
	mux.Handle(ambientv1connect.NewInboxServiceHandler(rpcs{s}, limit))
	reflector := grpcreflect.NewStaticReflector(append([]string{grpchealth.HealthV1ServiceName}, services...)...)
	mux.Handle(grpcreflect.NewHandlerV1(reflector, limit))
	mux.Handle(grpcreflect.NewHandlerV1Alpha(reflector, limit))
}

// forward answers a unary RPC with a REST operation. The RPC's metadata are its headers.
func forward[M proto.Message](ctx context.Context, r rpcs, method, path string, req proto.Message, res M) (M, error) {
	var none M
	if strings.HasSuffix(path, "/") || strings.Contains(path, "//") { // it would be the collection's path
		return none, r.fail(ctx, apierr.BadRequest.New("id is required"))
	}
	body, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(req)
	if err != nil {
		return none, r.fail(ctx, apierr.Invalid.New("a field is out of range: %v", err))
	}
	request, err := http.NewRequestWithContext(ctx, method, sdk.BasePath+path, bytes.NewReader(body))
	if err != nil {
		return none, r.fail(ctx, err)
	}
	request.Header = callOf(ctx).header.Clone()
	response := httptest.NewRecorder()
	r.s.serveREST(response, request)
	if response.Code >= http.StatusBadRequest {
		refusal := oas.ErrorStatusCode{StatusCode: response.Code}
		if err := refusal.Response.UnmarshalJSON(response.Body.Bytes()); err != nil {
			return none, r.fail(ctx, err)
		}
		return none, rpcError(&refusal)
	}
	if err := fromJSON(response.Body.Bytes(), res); err != nil && response.Code != http.StatusNoContent {
		return none, r.fail(ctx, err)
	}
	return res, nil
}

// objectPath returns the REST path of the object that an RPC names.
func objectPath(collection string, req interface{ GetId() string }) string {
	return collection + "/" + url.PathEscape(req.GetId())
}

// pagePath returns the REST path of the page that an RPC asks for.
func pagePath(collection string, req interface {
	GetPage() int32
	GetSize() int32
},
) string {
	const defaultSize, maxSize = 20, 500
	size := req.GetSize()
	if size < 1 || size > maxSize {
		size = defaultSize
	}
	return fmt.Sprintf("%s?page=%d&size=%d", collection, max(1, req.GetPage()), size)
}

// fromJSON fills a message from the REST form of the same thing, which is flat where the message has metadata.
func fromJSON(data []byte, into proto.Message) error {
	lenient := protojson.UnmarshalOptions{DiscardUnknown: true}
	if err := lenient.Unmarshal(data, into); err != nil {
		return err
	}
	message := into.ProtoReflect()
	if items := message.Descriptor().Fields().ByName("items"); items != nil {
		var list struct{ Items []json.RawMessage }
		err := json.Unmarshal(data, &list)
		for i := 0; i < len(list.Items) && err == nil; i++ {
			err = fromJSON(list.Items[i], message.Get(items).List().Get(i).Message().Interface())
		}
		if err != nil {
			return err
		}
	}
	if metadata := message.Descriptor().Fields().ByName("metadata"); metadata != nil {
		return lenient.Unmarshal(data, message.Mutable(metadata).Message().Interface())
	}
	return nil
}

// stream runs a streaming RPC if the caller may make the given operation on the target.
func (r rpcs) stream(ctx context.Context, operation string, t target, run func(context.Context) error) error {
	c := callOf(ctx)
	c.target = t
	err := r.s.authenticate(ctx, c, operation)
	if err == nil && t.kind != "" {
		if err = input.CheckText(string(t.kind)+"_id", t.key); t.key == "" {
			err = apierr.BadRequest.New("%s_id is required", t.kind)
		}
	}
	if err == nil {
		err = r.s.authorize(ctx, c)
	}
	if err != nil {
		return r.fail(ctx, err)
	}
	streaming, end, err := r.s.streamContext(ctx)
	if err != nil {
		return r.fail(ctx, err)
	}
	defer end()
	return r.fail(ctx, whyEnded(streaming, run(streaming)))
}

func (r rpcs) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return rpcError(r.s.NewError(ctx, err))
}

var rpcCodes = map[int]connect.Code{
	http.StatusBadRequest:            connect.CodeInvalidArgument,
	http.StatusUnauthorized:          connect.CodeUnauthenticated,
	http.StatusForbidden:             connect.CodePermissionDenied,
	http.StatusNotFound:              connect.CodeNotFound,
	http.StatusConflict:              connect.CodeAlreadyExists,
	http.StatusPreconditionFailed:    connect.CodeFailedPrecondition,
	http.StatusTooManyRequests:       connect.CodeResourceExhausted,
	http.StatusRequestEntityTooLarge: connect.CodeResourceExhausted,
	http.StatusInternalServerError:   connect.CodeInternal,
	http.StatusBadGateway:            connect.CodeUnavailable,
	http.StatusServiceUnavailable:    connect.CodeUnavailable,
}

func rpcError(refusal *oas.ErrorStatusCode) error {
	code, known := rpcCodes[refusal.StatusCode]
	if !known {
		code = connect.CodeUnknown
	}
	body := refusal.Response
	failure := connect.NewError(code, errors.New(body.Reason))
	number, _ := strconv.ParseInt(body.ID, 10, 32)
	detail, err := connect.NewErrorDetail(&ambientv1.Error{
		Id: body.ID, Kind: body.Kind, Href: body.Href, Code: int32(number), Reason: body.Reason, OperationId: body.OperationID,
	})
	if err == nil {
		failure.AddDetail(detail)
	}
	return failure
}
