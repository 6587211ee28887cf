package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

// loadKubeconfig refuses one that would make its reader run a program or read a file, such as the sidecar's own token.
func loadKubeconfig(text string) (*clientcmdapi.Config, error) {
	config, err := clientcmd.Load([]byte(text))
	if err != nil { // it may quote a secret
		return nil, errors.New("the credential's token must be a kubeconfig, as kubectl config view --minify --flatten prints it: " + updateCredential)
	}
	const (
		flatten  = "embed the file with kubectl config view --minify --flatten"
		useToken = "put a token in its place (kubectl create token), then run kubectl config view --minify --flatten"
	)
	refuse := func(field, remedy string) error {
		return fmt.Errorf("the kubeconfig has %s, and may neither run a program nor name a file: %s, and store the result with acpctl credential update", field, remedy)
	}
	for _, cluster := range config.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, refuse("certificate-authority", flatten)
		}
	}
	for _, user := range config.AuthInfos {
		switch {
		case user.Exec != nil:
			return nil, refuse("exec", useToken)
		case user.AuthProvider != nil:
			return nil, refuse("auth-provider", useToken)
		case user.TokenFile != "":
			return nil, refuse("tokenFile", useToken)
		case user.ClientCertificate != "":
			return nil, refuse("client-certificate", flatten)
		case user.ClientKey != "":
			return nil, refuse("client-key", flatten)
		}
	}
	if current := config.Contexts[config.CurrentContext]; current == nil || config.Clusters[current.Cluster] == nil {
		return nil, errors.New("the kubeconfig needs a current-context that names one of its clusters: " + updateCredential)
	}
	return config, nil
}

func connectCluster(_ context.Context, with credential.Credential) (cluster, error) {
	kubeconfig, err := loadKubeconfig(with.Token)
	if err != nil {
		return cluster{}, err
	}
	unusable := func(err error) error {
		return fmt.Errorf("the kubeconfig cannot be used: %w: %s", err, updateCredential)
	}
	// Unlike clientcmd's deferred loading, this never looks at the environment or the pod.
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return cluster{}, unusable(err)
	}
	api, err := newService("Kubernetes", config.Host, nil)
	if err != nil {
		return cluster{}, err
	}
	if api.transport, err = rest.TransportFor(config); err != nil {
		return cluster{}, unusable(err)
	}
	return cluster{api, cmp.Or(kubeconfig.Contexts[kubeconfig.CurrentContext].Namespace, "default")}, nil
}
