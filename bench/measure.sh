# shellcheck shell=bash
# Sourced by bench/run: how a row is measured and printed.

print_head() {
  echo '| Work | Ours | CPU | Peak memory | Peer | Its time | CPU | Ratio | Goal |'
  echo '|---|--:|--:|--:|---|--:|--:|--:|---|'
}

# measure TITLE RUNS PREPARE OURS [PEER_TITLE PEER [GOAL]]
#
# The two commands take turns, each after PREPARE and, unless keep_cache is set, with our cache empty.
# A first turn is not timed: it warms the disk cache and gives the peak memory. A single run has none to spare.
measure() {
  local title=$1 runs=$2 prepare=$3 command=$4 peer=${6:-} run cells ratio
  rm -f ours.times peer.times
  for ((run = runs == 1; run <= runs; run++)); do
    if ((run == 0 || runs == 1)); then
      take_turn ours "$prepare" "/usr/bin/time --format %M --output memory bash -c ${command@Q}"
    else
      take_turn ours "$prepare" "$command"
    fi
    [[ -z $peer ]] || take_turn peer "$prepare" "$peer"
    ((run > 0)) || rm -f ours.times peer.times
  done
  cells="$title | $(median ours 1) ms | $(median ours 2) ms | $(($(<memory) / 1024)) MiB"
  if [[ -n $peer ]]; then
    ratio=$(awk "BEGIN { printf \"%.2f\", $(median peer 1) / $(median ours 1) }")
    echo "| $cells | $5 | $(median peer 1) ms | $(median peer 2) ms | ${ratio}x | ${7:-} |"
  else
    echo "| $cells | | | | | |"
  fi
}

# take_turn SIDE PREPARE COMMAND
take_turn() {
  local TIMEFORMAT='%3R %3U %3S'
  [[ -n ${keep_cache:-} ]] || rm -rf cache
  eval "$2"
  { time eval "$3" >output 2>&1; } 2>>"$1.times" || { echo "This failed: $3"; cat output; exit 1; } >&2
}

# median SIDE COLUMN: in milliseconds, of the wall time (1) or the CPU time (2).
median() {
  awk -v column="$2" '{ print 1000 * (column == 1 ? $1 : $2 + $3) }' "$1.times" | sort -n |
    awk '{ times[NR] = $1 } END { printf "%.0f", (times[int((NR + 1) / 2)] + times[int(NR / 2) + 1]) / 2 }'
}
