#!/bin/sh
# Writes an archive to dist/ for each OS/ARCH that is given, and their checksums. Run it through make dist.
set -eu

version=$(git describe --tags --always --dirty)
rm -rf dist
for platform; do
  name=ambient-$version-${platform%/*}-${platform#*/}
  GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -ldflags=-s -o "dist/$name/bin/" ./cmd/...
  git archive HEAD LICENSE README.md deploy docs examples schema gen/manifests/schema.json handlers/prices/prices.yaml |
    tar -x -C "dist/$name"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/${name:?}"
  echo "dist/$name.tar.gz"
done
cd dist
shasum -a 256 ./*.tar.gz >SHA256SUMS
