# shellcheck shell=bash disable=SC2154 # bench/run sets `ours` and `clone`.
# Sourced by bench/run: what the rows run on. Each input is made once, in the scratch folder.

tag=dsh-v0.1.1-rc.2
packages=node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai

enter_scratch() {
  scratch=$(mktemp -d -p "$DSH_BUILDS")
  trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  mkdir bin home
  ln -s "$ours" bin/ours
  export PATH=$scratch/bin:$PATH HOME=$scratch/home DSH_HOME=$scratch/home/.dsh
  export XDG_CACHE_HOME=$scratch/cache XDG_STATE_HOME=$scratch/state GIT_CONFIG_NOSYSTEM=1
  unset XDG_CONFIG_HOME
  git config --global user.name bench
  git config --global user.email bench@example.invalid
  git config --global gc.auto 0
}

# `app`, a stock npm install, and the list of its files that hold a site.
install() {
  [[ ! -d app ]] || return 0
  cp -r "$DSH_BUILDS/npm-0.1.0-rc.8/lib" app
  echo '{}' >app/package.json
  mapfile -t patched_files < <(ours locate --installed app | grep -o '^node_modules[^:]*' | sort -u)
}

restore_install() {
  local lib
  rm -rf state
  for lib in "${patched_files[@]%/*}"; do
    rm -r "app/$lib"
    cp -r "$DSH_BUILDS/npm-0.1.0-rc.8/lib/$lib" "app/$lib"
  done
}

# `wide` has ten times the packages that we do not touch, and `long` ten times the code in the files that we do.
large_installs() {
  local copy file package
  install
  cp -al app wide
  cp -al app long
  for copy in {1..9}; do
    for package in "app/$packages"/dsh-*; do
      [[ "${patched_files[*]}" == *"${package#app/}/"* ]] || cp -al "$package" "wide/${package#app/}-$copy"
    done
  done
  for file in "${patched_files[@]}"; do
    cp --remove-destination "app/$file" "long/$file"
    # Renamed, so that the copies are code but not sites.
    for copy in {1..9}; do
      sed -E "/^(import|export) /d; s/\b([a-z]+[A-Z]\w*|[A-Z]\w+|render|get|sandbox_permissions)\b/\1_$copy/g
        s/(sandbox:policy|system-prompt|[Ee]scalat)/\1$copy/g" "app/$file"
    done >>"long/$file"
  done
}

# start_dsh DSH HOME: boots every plugin, and stops for want of a task. Every address is on loopback.
start_dsh() {
  local nowhere=http://127.0.0.1:9
  DSH_HOME=$PWD/$2 DEEPSEEK_BASE_URL=$nowhere DEEPSEEK_SEARCH_BASE_URL=$nowhere DSH_TELEMETRY_OTLP_URL=$nowhere \
    "$1" --profile headless &>started || grep --quiet 'a task is required' started
}
export -f start_dsh

# The finished patches, which git is handed.
series() {
  [[ -d series ]] || ours export --repo "$clone" --tag $tag --out series >/dev/null
}

# `shallow.git`, which holds the tag's commit alone, packed as a server would send it.
shallow_clone() {
  series
  [[ -d shallow.git ]] || git clone --quiet --bare --depth 1 --branch $tag "file://$clone" shallow.git
}

serve() {
  local port
  shallow_clone
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close() })')
  "$(git --exec-path)/git-daemon" --listen=127.0.0.1 --port="$port" --export-all --base-path="$PWD" "$PWD/shallow.git" &
  server=git://127.0.0.1:$port/shallow.git
  until git ls-remote "$server" &>/dev/null; do kill -0 $! && sleep 0.1 || exit; done
}

# The same objects, loose and in a hundred packs. With no `shallow` file git clones them by hard links.
odd_clones() {
  local name
  shallow_clone
  for name in loose packs; do
    git init --quiet --bare $name.git
    cp shallow.git/packed-refs $name.git
  done
  git -C loose.git unpack-objects -q <shallow.git/objects/pack/*.pack
  git -C shallow.git cat-file --batch-all-objects --batch-check='%(objectname)' |
    split --number=r/100 --filter='git -C shallow.git pack-objects --quiet --window=0 ../packs.git/objects/pack/pack >/dev/null'
}

# `large`: the tag's files, and nine copies of them that each differ by a line.
large_clone() {
  local copy
  shallow_clone
  git clone --quiet --branch $tag shallow.git large 2>/dev/null
  for copy in {1..9}; do
    git -C large checkout-index --all --prefix="copies/$copy/"
    find "large/copies/$copy" -type f -exec bash -c 'for file; do echo "$0" >>"$file"; done' "$copy" {} +
  done
  rm -rf large/.git
  git init --quiet large
  git -C large -c core.looseCompression=0 add --force .
  git -C large commit --quiet --message large
  git -C large tag large
  git -C large repack --quiet -a -d --window=0
}
