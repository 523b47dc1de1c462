#!/bin/bash
# Puts deploy/kubernetes.yaml to a real API server of its own, on loopback. There is no node, so no pod runs.
# The argument is a folder for the tools, which come from conda-forge.
set -euo pipefail

tools=$1/bin
manifests=$(dirname "$0")/kubernetes.yaml
if [ ! -x "$tools/kube-apiserver" ]; then
    echo "About to install from conda-forge, into $1: etcd, kubernetes-server and kubernetes-client"
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
        etcd kubernetes-server kubernetes-client
fi

work=$(mktemp -d)
servers=()
trap 'kill -KILL "${servers[@]}"; wait 2>/dev/null; rm -rf "$work"' EXIT

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
store=http://127.0.0.1:$(free_port)
port=$(free_port)
token=$(openssl rand -hex 32)
echo "$token,tester,1,system:masters" >"$work/tokens"
openssl genrsa -out "$work/key" 2048 2>/dev/null

"$tools/etcd" --data-dir "$work/etcd" --listen-client-urls "$store" --advertise-client-urls "$store" \
    --listen-peer-urls http://127.0.0.1:0 >"$work/etcd.log" 2>&1 &
servers+=($!)
"$tools/kube-apiserver" --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --secure-port "$port" --endpoint-reconciler-type none --cert-dir "$work" --token-auth-file "$work/tokens" \
    --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer sinterd-test \
    --service-account-key-file "$work/key" --service-account-signing-key-file "$work/key" >"$work/log" 2>&1 &
servers+=($!)

# Never the caller's own cluster.
kubectl() {
    "$tools/kubectl" --kubeconfig /dev/null --cache-dir "$work/cache" --server "https://127.0.0.1:$port" \
        --certificate-authority "$work/apiserver.crt" --token "$token" "$@"
}
apply() { kubectl apply --dry-run=server --validate=strict --warnings-as-errors --filename -; }

tries=0
until kubectl get namespace default >/dev/null 2>&1; do
    [ $((++tries)) -lt 120 ] || { tail "$work/etcd.log" "$work/log" >&2 && exit 1; }
    sleep 0.5
done
kubectl label namespace default pod-security.kubernetes.io/warn=restricted
apply <"$manifests"

for fault in 's/readinessProbe/readyProbe/' 's/runAsNonRoot: true/runAsNonRoot: false/'; do
    ! sed "$fault" "$manifests" | apply >/dev/null 2>&1 || { echo "FAILED: the check misses $fault" >&2 && exit 1; }
done
echo "$("$tools/kube-apiserver" --version) accepts the manifests, under the restricted Pod Security Standard."
