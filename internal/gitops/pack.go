package gitops

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

// overhead is about what an object or an open file costs in memory, besides its content.
const overhead = 512

// unpack reads a packfile into memory, once it is known to fit.
func unpack(pack *bytes.Reader) (*memory.Storage, error) {
	if err := measure(pack); err != nil {
		return nil, err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	objects := memory.NewStorage()
	return objects, packfile.UpdateObjectStorage(objects, pack)
}

// measure adds up the sizes that a packfile declares, and to which the parser holds it. A few
// kilobytes can declare gigabytes.
func measure(pack io.Reader) error {
	scanner := packfile.NewScanner(pack)
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	left := int64(maxUnpacked)
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		if left -= overhead + min(header.Length, maxUnpacked); left < 0 {
			return errTooLarge
		}
		if !header.Type.IsDelta() {
			continue
		}
		var delta bytes.Buffer // it begins with the size of its base, then that of its result
		if _, _, err := scanner.NextObject(&delta); err != nil {
			return err
		}
		_, _ = binary.ReadUvarint(&delta)
		size, err := binary.ReadUvarint(&delta)
		if err != nil {
			return packfile.ErrInvalidDelta
		}
		if left -= int64(min(size, maxUnpacked)); left < 0 {
			return errTooLarge
		}
	}
	return nil
}
