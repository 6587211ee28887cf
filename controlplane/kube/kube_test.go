package kube

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func config(t *testing.T, more string) Config {
	t.Helper()
	c, err := ParseConfig([]byte("image: localhost/runner:test\n"+more), "ambient")
	require.NoError(t, err)
	return c
}

func TestEveryNameIsValidAndDistinct(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	// Few letters make names that differ only in case, or only past the cut.
	text := func(letters string, length int) string {
		var b strings.Builder
		for range length {
			b.WriteByte(letters[random.IntN(len(letters))])
		}
		return b.String()
	}
	for _, prefix := range []string{"ambient-code--", "a-", strings.Repeat("p", 29) + "-"} {
		c := config(t, "openShift: true\nnamespacePrefix: "+prefix)
		owners := map[string]string{}
		claim := func(name, owner string) {
			if earlier, taken := owners[name]; taken {
				require.Equal(t, earlier, owner, "both get %s", name)
			}
			owners[name] = owner
		}
		for range 2000 {
			tail := random.IntN(6)
			project := strings.Repeat("a", 1+random.IntN(62-tail)) + text("a-0", tail) + text("a0", 1)
			namespace := c.namespaceOf(project)
			claim(namespace, project)
			// The project that is named after what a long one's name became.
			imitator := strings.TrimPrefix(namespace, prefix)
			claim(c.namespaceOf(imitator), imitator)

			id := text("aA", 3) + strings.Repeat("0", 20) + text("zZ9", 4)
			s := c.session(id, project)
			claim(s.name, id)
			require.Empty(t, validation.IsDNS1123Label(namespace))
			for _, o := range append(append(s.surroundings(), c.projectObjects(project)...), s.pod(launch(), resources{})) {
				require.Empty(t, validation.IsDNS1035Label(o.GetName()), o.GetName())
				require.Equal(t, namespace, o.GetNamespace())
				for _, value := range o.GetLabels() {
					require.Empty(t, validation.IsValidLabelValue(value), value)
				}
			}
		}
	}
}

func TestConfigSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "image is required",
		"image: x\nimgePullPolicy: Always":     "imgePullPolicy",
		"image: x\nimagePullPolicy: sometimes": "Always, IfNotPresent or Never",
		"image: x\nnamespacePrefix: ''":        "namespacePrefix",
		"image: x\nlimits: {memory: lots}":     "quantities",
		"image: x\nrequireNetworkPolicy: true\nnetworkPolicyWait: 0s": "networkPolicyWait",
	} {
		_, err := ParseConfig([]byte(text), "ambient")
		assert.ErrorContains(t, err, want)
	}
	saved, err := ParseConfig([]byte("\uFEFFimage: localhost/runner:test\r\nlimits:\r\n  memory: 1Gi\r\n"), "ambient")
	require.NoError(t, err)
	assert.Equal(t, config(t, "limits: {memory: 1Gi}"), saved)
	assert.Equal(t, "2", saved.Limits.Cpu().String(), "the other defaults stay")
}

func TestOverridesStayWithinTheOperatorsLimits(t *testing.T) {
	c := config(t, "")
	for overrides, want := range map[string]string{
		``:                                     "500m/2 512Mi/4Gi 10Gi",
		`{"requests": null}`:                   "500m/2 512Mi/4Gi 10Gi",
		`{"cpu": 4, "storage": "1Gi"}`:         "4/4 512Mi/4Gi 1Gi",
		`{"limits": {"memory": "128Mi"}}`:      "500m/2 128Mi/128Mi 10Gi",
		`{"limits": {"cpu": "9"}}`:             "at most 8",
		`{"memory": "-1"}`:                     "more than none",
		`{"limits": {"nvidia.com/gpu": 1}}`:    "allows only [cpu memory storage]",
		`{"cpu": "2", "limits": {"cpu": "1"}}`: "its own limit",
		`{"image": "mine"}`:                    "must be like",
		`["cpu"]`:                              "must be like",
	} {
		r, err := c.resourcesFor([]byte(overrides))
		if err != nil {
			assert.ErrorContains(t, err, want, overrides)
			continue
		}
		assert.Equal(t, want, r.requests.Cpu().String()+"/"+r.limits.Cpu().String()+" "+r.requests.Memory().String()+"/"+r.limits.Memory().String()+" "+r.storage.String())
	}
}

func TestOpenShiftAssignsTheUser(t *testing.T) {
	security := func(more string) *corev1.PodSecurityContext {
		return config(t, more).session("id", "shop").pod(launch(), resources{}).Spec.SecurityContext
	}
	assert.NotNil(t, security("").RunAsUser)
	assert.Nil(t, security("openShift: true").RunAsUser)
	assert.Nil(t, security("openShift: true").FSGroup)
}

// The cluster's tests review what such a binding allows.
func TestTheBuildAgentIsBoundOnlyInItsProject(t *testing.T) {
	agent := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "ambient-code--shop", Name: "ambient-agent"}
	c := config(t, "openShift: true")

	assert.Contains(t, c.projectObjects("shop"), roleBinding(c.projectMeta("shop", agent.Name), "ClusterRole", "ambient-build-agent", agent))
	assert.Equal(t, []object{c.denyAll("shop")}, config(t, "").projectObjects("shop"), "elsewhere there is none")
}

func TestAPodsEndHasItsReason(t *testing.T) {
	ended := func(reason, message string) corev1.PodStatus {
		state := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, Message: message, ExitCode: 1}}
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: containerName, State: state}}}
	}
	drained := ended("Completed", "")
	drained.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
	for _, c := range []struct {
		status   corev1.PodStatus
		deletion *metav1.Time
		want     string
	}{
		{status: ended("OOMKilled", ""), want: "OOMKilled"},
		{status: corev1.PodStatus{Reason: "Evicted"}, want: "Evicted"},
		{status: drained, deletion: new(metav1.Now()), want: "Evicted"},
		{status: ended("Completed", ""), deletion: new(metav1.Now()), want: "PodDeleted"},
		{status: ended("Error", `{"reason": "CloneFailed", "message": "No."}`), want: "CloneFailed"},
		{status: ended("Error", "not the runner's own"), want: "RunnerExited"},
		{status: corev1.PodStatus{Reason: "OutOfcpu"}, want: "OutOfcpu"},
	} {
		pod := config(t, "").session("id", "shop").pod(launch(), resources{})
		pod.Status, pod.DeletionTimestamp = c.status, c.deletion
		failure := whyExited(pod, false)
		assert.Equal(t, c.want, failure.Reason)
		assert.Equal(t, c.want != "CloneFailed", failure.Crashed, c.want)
	}
}
