package batch_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/handlers/batch"
)

func TestThoseWhoCallDuringATripShareLaterOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		slow := make(chan struct{})
		batcher := batch.New(func(inputs []int) ([]int, error) {
			sizes = append(sizes, len(inputs))
			<-slow
			return inputs, nil
		})
		var callers sync.WaitGroup
		for n := range 200 {
			callers.Go(func() {
				taken, err := batcher.Do(t.Context(), n)
				assert.NoError(t, err)
				assert.Contains(t, taken, n)
			})
			synctest.Wait()
		}
		impatient, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := batcher.Do(impatient, 200)
		assert.ErrorIs(t, err, context.Canceled)

		close(slow)
		callers.Wait()
		assert.Equal(t, []int{1, 128, 72}, sizes)
	})
}
