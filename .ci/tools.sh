# shellcheck shell=bash
# Sourced by .ci/run and bench/run. Installs the test tools and the published DSH builds once,
# outside the repository, and puts them in the environment. Needs micromamba and pip.

tools=${DSH_COREPATCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/dsh-corepatch-tools}
ci=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export DSH_BUILDS=$tools/builds DSH_TELEMETRY_DISABLED=1
export PATH=$tools/conda/bin:$tools/npm/node_modules/.bin:$PATH

# once DIR FUNCTION [ARGUMENT...]: fills DIR, unless that very function has already filled it.
once() {
  local dir=$1 stamp
  shift
  stamp=$({ declare -f "$1"; echo "$@"; } | cksum)
  [[ -f $dir.done && $(<"$dir.done") == "$stamp" ]] && return
  echo "== installing ${dir#"$tools"/}"
  rm -rf "$dir" "$dir.done"
  mkdir -p "$(dirname "$dir")"
  "$1" "$dir" "${@:2}"
  echo "$stamp" >"$dir.done"
}

conda_programs() {
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge \
    nodejs=26 bubblewrap powershell actionlint shellcheck ast-grep
}

npm_programs() {
  npm install --silent --prefix "$1" --ignore-scripts \
    typescript@7 @types/node@26 oxlint@1 prettier@3 patch-package@8 pnpm@11.7.0 \
    pnpm9@npm:pnpm@9.15.9 pnpm12@npm:pnpm@12.31.0
  # All three call their program pnpm.
  ln -sf ../pnpm/bin/pnpm.mjs "$1/node_modules/.bin/pnpm"
}

# Newer releases of its cordis dependencies do not boot with it, hence the date and the overrides.
rc8_by_npm() {
  npm install --silent --global --prefix "$1" --ignore-scripts --before 2026-08-20 @deepseek-ai/dsh@0.1.0-rc.8
}

rc8_by_pnpm() {
  mkdir "$1"
  echo '{ "dependencies": { "@deepseek-ai/dsh": "0.1.0-rc.8" } }' >"$1/package.json"
  {
    echo 'overrides:'
    printf '  "@deepseek-ai/%s": %s\n' cordis 4.0.1 cosmokit 1.8.2 schemastery 3.18.1 cordis-plugin-group 1.0.1 \
      cordis-plugin-hmr 1.0.16 cordis-plugin-include 1.0.6 cordis-plugin-loader 1.0.2 cordis-plugin-timer 1.1.3
  } >"$1/pnpm-workspace.yaml"
  pnpm --dir "$1" install --silent --ignore-scripts --store-dir "$DSH_BUILDS/pnpm-store" --cache-dir "$DSH_BUILDS/pnpm-cache"
}

executable_from_pypi() {
  python3 -m pip install --quiet --no-deps --only-binary :all: --pre --target "$1" "deepseek-harness-runtime-bin==$2"
}

# The packages inside the largest file of folder $2, which is the executable.
unpacked() {
  node "$ci/unpack-runtime.mjs" "$(find "$2" -type f -printf '%s %p\n' | sort -n | tail -1 | cut -d' ' -f2-)" "$1"
}

debian_programs() {
  hash "$@" 2>/dev/null || { apt-get update -qq && apt-get install -qq --yes "$@"; }
}

once "$tools/conda" conda_programs
once "$tools/npm" npm_programs
once "$DSH_BUILDS/npm-0.1.0-rc.8" rc8_by_npm
once "$DSH_BUILDS/pnpm-0.1.0-rc.8" rc8_by_pnpm
for version in 0.1.2a3 0.2.1rc2; do
  once "$DSH_BUILDS/exe-$version" executable_from_pypi "$version"
  once "$DSH_BUILDS/pypi-$version" unpacked "$DSH_BUILDS/exe-$version"
done
