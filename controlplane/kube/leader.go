package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// Lead waits until this replica holds the lease, and runs work for as long as it does. It hands the
// lease over only once work has returned. Losing it is an error, after which the process should end.
func (b *Backend) Lead(ctx context.Context, work func(context.Context)) error {
	pod, err := os.Hostname()
	if err != nil {
		return err
	}
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: b.config.Namespace, Name: controlPlaneName}, Client: b.typed.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: pod + "_" + rand.Text()},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(leading context.Context) { elected <- leading }, OnStoppedLeading: func() {}},
	})
	if err != nil {
		return err
	}
	campaign, resign := context.WithCancel(context.WithoutCancel(ctx))
	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		elector.Run(campaign)
	}()
	defer func() {
		resign()
		<-resigned
	}()

	select {
	case <-ctx.Done():
		return nil
	case leading := <-elected:
		working, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(leading, stop)()
		go b.keepPolicies(working)
		if work(working); ctx.Err() != nil {
			return nil
		}
		return errors.New("this control plane could not renew its lease, so another leads now")
	}
}
