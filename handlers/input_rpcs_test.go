package handlers_test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"
)

// schemaRPCs returns every RPC, with those that delete last.
func schemaRPCs() (all []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("ambient.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			methods := file.Services().Get(i).Methods()
			for j := range methods.Len() {
				all = append(all, methods.Get(j))
			}
		}
		return true
	})
	rank := func(rpc protoreflect.MethodDescriptor) int {
		return slices.Index([]protoreflect.Name{"DeleteSession", "DeleteUser", "DeleteProjectSettings", "DeleteProject"}, rpc.Name())
	}
	slices.SortStableFunc(all, func(a, b protoreflect.MethodDescriptor) int { return rank(a) - rank(b) })
	return all
}

func encodedText(field protoreflect.FieldDescriptor, text string) []byte {
	return protowire.AppendString(protowire.AppendTag(nil, field.Number(), protowire.BytesType), text)
}

// goodRPC returns an encoded request that the RPC accepts.
func (s stocked) goodRPC(rpc protoreflect.MethodDescriptor) (request []byte) {
	texts := map[protoreflect.Name]string{"session_id": s.ids["session_id"], "agent_id": s.ids["agent_id"], "payload": "a"}
	texts["id"] = map[protoreflect.Name]string{
		"SessionService": s.ids["session_id"], "ProjectService": "shop", "ProjectSettingsService": s.ids["settings_id"], "UserService": s.ids["user_id"],
	}[rpc.Parent().Name()]
	if strings.HasPrefix(string(rpc.Name()), "Create") {
		texts["name"], texts["username"], texts["project_id"] = "news", "dora", "shop"
	} else if rpc.Name() == "UpdateSessionStatus" {
		texts["sdk_session_id"] = "a"
	}
	for name, text := range texts {
		if field := rpc.Input().Fields().ByName(name); field != nil {
			request = append(request, encodedText(field, text)...)
		}
	}
	return request
}

// spoilers returns encoded fields that each spoil a request, since a field's last value is the one that counts.
func spoilers(message protoreflect.MessageDescriptor) (all [][]byte) {
	for i := range message.Fields().Len() {
		switch field := message.Fields().Get(i); field.Kind() {
		case protoreflect.StringKind:
			for _, text := range []string{"", "\x00", "\xff", ".", "..", "/?#%", "\r\n", "null", "[[]]", "[{}]", `{"": {}}`, strings.Repeat("é", 3000)} {
				all = append(all, encodedText(field, text))
			}
		case protoreflect.MessageKind:
			for _, inner := range spoilers(field.Message()) {
				all = append(all, encodedText(field, string(inner)))
			}
		case protoreflect.DoubleKind:
			for _, number := range []float64{-1, math.NaN(), math.Inf(1), math.MaxFloat64} {
				all = append(all, protowire.AppendFixed64(protowire.AppendTag(nil, field.Number(), protowire.Fixed64Type), math.Float64bits(number)))
			}
		default:
			for _, number := range []int64{-1, math.MaxInt32, math.MaxInt64} {
				all = append(all, protowire.AppendVarint(protowire.AppendTag(nil, field.Number(), protowire.VarintType), uint64(number)))
			}
		}
	}
	return all
}

func TestNoBadRequestToAnyRPCFailsTheServer(t *testing.T) {
	s := newStocked(t)
	created := s.call(s.admin, "POST /api_tokens", `{"name": "sweep"}`)
	require.Equal(t, http.StatusCreated, created.status)
	transport := s.h2c(parsed[struct{ Token string }](t, created.body).Token)
	// send returns once the server has answered or opened a stream. Its result waits for the call's end.
	send := func(rpc protoreflect.MethodDescriptor, encoded []byte) func() error {
		request := new(emptypb.Empty)
		request.ProtoReflect().SetUnknown(encoded)
		url := fmt.Sprintf("%s/%s/%s", s.URL, rpc.Parent().FullName(), rpc.Name())
		answers := must(connect.NewClient[emptypb.Empty, emptypb.Empty](transport, url, connect.WithGRPC()).CallServerStream(s.ctx, connect.NewRequest(request)))(t)
		answers.ResponseHeader()
		return func() error {
			for answers.Receive() {
				continue
			}
			return answers.Err()
		}
	}
	faults := []connect.Code{connect.CodeInternal, connect.CodeUnknown, connect.CodeUnimplemented}
	var checks []func()
	expect := func(rpc protoreflect.MethodDescriptor, request []byte, never ...connect.Code) {
		end := send(rpc, request)
		checks = append(checks, func() {
			if err := end(); err != nil {
				assert.NotContains(t, never, connect.CodeOf(err), "%s %.120q: %.300v", rpc.Name(), request, err)
			}
		})
	}
	rpcs := schemaRPCs()
	require.NotEmpty(t, rpcs)
	for _, rpc := range rpcs {
		good := s.goodRPC(rpc)
		for _, spoiler := range append(spoilers(rpc.Input()), []byte{0xff}) {
			expect(rpc, slices.Concat(good, spoiler), faults...)
		}
		// A bad base could be refused before what was spoilt is looked at.
		expect(rpc, good, append(faults, connect.CodeInvalidArgument, connect.CodePermissionDenied)...)
	}
	s.succeed(s.admin, "DELETE /api_tokens/sweep", "") // which ends the streams that were accepted
	for _, check := range checks {
		check()
	}
}
