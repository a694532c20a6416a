#!/usr/bin/env bash
# Install cutline as users do, with no extras and away from the checkout, and run the demo.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
python="$root/.venv/bin/python"
export PIP_CONSTRAINT="$root/constraints/tested.txt" PIP_BUILD_CONSTRAINT="$root/constraints/tested.txt"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# This builds the wheel from the source archive, so it checks what both carry.
"$python" -m build --outdir dist "$root" >build.log 2>&1 || { cat build.log; exit 1; }

for source in dist/*.whl "git+file://$root"; do
  "$python" -m venv --clear empty
  empty/bin/python -m pip install --quiet --no-compile "$source"
  empty/bin/cutline demo >demo.txt
  grep -q "That costs 3,405" demo.txt
  test -s cutline-demo.html
  test -f empty/lib/*/site-packages/cutline/py.typed
  empty/bin/python -c "import cutline.sklearn" 2>extras.txt || true
  empty/bin/cutline evaluate x.parquet --label y --score s --spark local 2>>extras.txt || true
  grep -qF 'cutline[sklearn]' extras.txt
  grep -qF 'cutline[spark]' extras.txt
  rm cutline-demo.html
  echo "Installed and ran: $source"
done
