#!/bin/sh
# Tries each main job on a running daemon, with curl alone: tests/smoke.sh [URL]. Sends SINTER_TOKEN if it is set.
set -eu

url=${1:-http://127.0.0.1:8080}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# ask PATH [CURL ARGUMENTS]: leaves the reply's headers and body in `reply`.
ask() {
    path=$1 && shift
    curl -sS --noproxy '*' --max-time 60 -i ${SINTER_TOKEN:+--oauth2-bearer "$SINTER_TOKEN"} "$@" "$url$path" |
        tr -d '\r' >reply
}

# expect WHAT PATTERN...
expect() {
    what=$1 && shift
    for pattern in "$@"; do
        grep -q -e "$pattern" reply || { echo "FAILED: $what: no '$pattern' in" && cat reply && exit 1; } >&2
    done
    echo "ok: $what"
}

cat >add.mlir <<'END'
func.func @main(%x: i64) -> i64 {
  %two = arith.constant 2 : i64
  %four = arith.addi %two, %two : i64
  %sum = arith.addi %x, %four : i64
  return %sum : i64
}
END
# The comment makes this run's first product a miss, and the odd value keeps it from being anyone's stored tensor.
cat >A.mtx <<END
%%MatrixMarket matrix coordinate integer general
% $folder
2 2 3
1 1 1
1 2 987654321
2 2 3
END

ask /healthz && expect "alive" '^HTTP.* 200'
ask /readyz && expect "ready" '^HTTP.* 200'
ask /version && expect "version" '"name":"sinterd"'

ask '/optimize?passes=canonicalize' --data-binary @add.mlir && expect "optimize" 'arith.constant 4 : i64'
ask /optimize --data-binary 'func.func oops' && expect "bad IR" '^HTTP.* 422' '"line":1'
ask /run -F program=@add.mlir -F arg0=38 && expect "run" '"value":42'

ask /multiply -F a=@A.mtx && expect "multiply" '^1 2 3950617284$' '^2 2 9$' 'fwd=miss'
ask /multiply -F a=@A.mtx && expect "cache" '^2 2 9$' 'sinterd; hit'
ask '/multiply?then=apply:min:5,reduce:plus' -F a=@A.mtx && expect "fused steps" '"value":11'

ask /tensors --data-binary @A.mtx && expect "store" '"entries":3'
tensor=$(sed -n 's/^[Ll]ocation: //p' reply)
ask /multiply -F "a=${tensor##*/}" -H 'Prefer: respond-async' && expect "start a job" '^HTTP.* 202'
job=$(sed -n 's/^[Ll]ocation: //p' reply)
for _ in 1 2 3 4 5 6 7 8 9 10; do
    ask "$job" && grep -q '"state":"done"' reply && break
    sleep 0.3
done
ask "$job/result" && expect "the job's result" '^2 2 9$'
ask "$job" -X DELETE && expect "remove the job" '^HTTP.* 204'
ask "$tensor" -X DELETE && expect "remove the tensor" '^HTTP.* 204'
ask /metrics && expect "metrics" '^sinterd_requests_total{operation="multiply",status="20[02]"}'
