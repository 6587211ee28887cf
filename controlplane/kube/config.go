package kube

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// What the manifests in deploy/ and this package must agree on.
const (
	// TokenPort is where the control plane answers runners. CanaryPort is one that their policy forbids.
	TokenPort  = 8080
	CanaryPort = 8081

	internalPort = 8100 // the API server's
	runnerPort   = 8001

	apiName          = "ambient-api"           // its Service, and its pods' name label
	controlPlaneName = "ambient-control-plane" // likewise, and its ServiceAccount, its Lease and its tokens' audience
	canaryName       = "ambient-canary"        // the headless Service of the control plane's pods
	managerRole      = "ambient-namespace-manager"
	buildAgentRole   = "ambient-build-agent"
)

// Config is the operator's file. docs/kubernetes.md describes each field.
type Config struct {
	NamespacePrefix string `json:"namespacePrefix"`
	OpenShift       bool   `json:"openShift"`

	Image            string                        `json:"image"`
	ImagePullPolicy  corev1.PullPolicy             `json:"imagePullPolicy"`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets"`
	Env              []corev1.EnvVar               `json:"env"`
	NodeSelector     map[string]string             `json:"nodeSelector"`
	Tolerations      []corev1.Toleration           `json:"tolerations"`
	RuntimeClassName *string                       `json:"runtimeClassName"`

	Requests         corev1.ResourceList `json:"requests"`
	Limits           corev1.ResourceList `json:"limits"`
	MaxResources     corev1.ResourceList `json:"maxResources"`
	StorageClassName *string             `json:"storageClassName"`

	Egress               []networkingv1.NetworkPolicyEgressRule `json:"egress"`
	NetworkPolicyWait    metav1.Duration                        `json:"networkPolicyWait"`
	RequireNetworkPolicy bool                                   `json:"requireNetworkPolicy"`

	// Namespace is the platform's own. It also tells one installation's objects from another's.
	Namespace string `json:"-"`
}

// validPrefix leaves at least 16 characters of a namespace's name to the project.
var validPrefix = regexp.MustCompile(`^[a-z][a-z0-9-]{0,28}-$`)

// ParseConfig reads the operator's file over the defaults.
func ParseConfig(text []byte, namespace string) (Config, error) {
	q := resource.MustParse
	config := Config{
		Namespace: namespace, NamespacePrefix: "ambient-code--", NetworkPolicyWait: metav1.Duration{Duration: 10 * time.Second},
		Requests:     corev1.ResourceList{corev1.ResourceCPU: q("500m"), corev1.ResourceMemory: q("512Mi"), corev1.ResourceStorage: q("10Gi")},
		Limits:       corev1.ResourceList{corev1.ResourceCPU: q("2"), corev1.ResourceMemory: q("4Gi")},
		MaxResources: corev1.ResourceList{corev1.ResourceCPU: q("8"), corev1.ResourceMemory: q("16Gi"), corev1.ResourceStorage: q("100Gi")},
	}
	if err := yaml.UnmarshalStrict(text, &config); err != nil {
		return config, err
	}
	switch policy := config.ImagePullPolicy; {
	case config.Image == "":
		return config, errors.New("image is required: name the runner's image")
	case !validPrefix.MatchString(config.NamespacePrefix):
		return config, errors.New("namespacePrefix must be at most 30 lower-case letters, digits and hyphens, from a letter to a hyphen")
	case policy != "" && policy != corev1.PullAlways && policy != corev1.PullIfNotPresent && policy != corev1.PullNever:
		return config, fmt.Errorf("imagePullPolicy must be Always, IfNotPresent or Never, and not %q", policy)
	case config.RequireNetworkPolicy && config.NetworkPolicyWait.Duration <= 0:
		return config, errors.New("requireNetworkPolicy needs a networkPolicyWait above zero")
	}
	return config, nil
}

func (c Config) serviceAddress(service string, port int) string {
	return fmt.Sprintf("%s.%s.svc:%d", service, c.Namespace, port)
}

// APIURL is the API server's internal listener.
func (c Config) APIURL() string { return "http://" + c.serviceAddress(apiName, internalPort) }
