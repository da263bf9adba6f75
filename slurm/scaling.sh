# shellcheck shell=bash
# What the scaling jobs share. Each run leaves FOLDER/KIND-SIZE-RANKS.json, and is not repeated.
# A run that the time limit cuts off starts again, since a resumed one would give no timing.

# shellcheck source=slurm/job.sh
source "${VALUERANK_SLURM:-$SLURM_SUBMIT_DIR/slurm}/job.sh"

progress() { find "$folder" -name "$kind-*.json" | wc -l; }

# 1, 2, 4 and so on, and all of the job's tasks.
rank_counts() {
  local ranks
  for ((ranks = 1; ranks < tasks; ranks *= 2)); do echo $ranks; done
  echo "$tasks"
}

read_arguments() {
  [[ ${1:--} != -* ]] || refuse "the arguments are FOLDER [--states N,N...] [COMMAND MODEL OPTIONS]"
  folder=$1
  shift
  if [[ ${1:-} == --states ]]; then
    IFS=, read -ra sizes <<<"${2:-}"
    shift 2 || refuse "--states needs a list, such as 1e5,1e6"
    most_states=
  fi
  local i
  for i in "${!sizes[@]}"; do
    [[ ${sizes[i]} =~ ^[1-9][0-9.]*(e[0-9]+)?$ ]] || refuse "'${sizes[i]}' is no number of states"
    sizes[i]=$(LC_ALL=C printf %.0f "${sizes[i]}")
  done
  arguments=("$@")
  (($# > 0)) || arguments=(evaluate 'gen:sticky-grid,n={n}' --discount 0.9)
  [[ ${arguments[*]} == *'{n}'* ]] || refuse "write {n} where the model's size belongs"
}

# Summaries of another command must not pass for finished runs of this one.
claim_folder() {
  local record=$folder/$kind-command.txt
  mkdir -p "$folder"
  if (($(progress) > 0)) && [[ $(<"$record") != "${arguments[*]@Q}" ]]; then
    refuse "$folder holds the runs of another command: $(<"$record")"
  fi
  echo "${arguments[*]@Q}" >"$record"
}

measure() {
  local size=$1 states=$2 ranks=$3
  local summary=$folder/$kind-$size-$ranks.json
  [[ ! -e $summary ]] || return 0
  say "$states states on $ranks ranks"
  prepare_launch "$ranks"
  if attempt "${launch[@]}" "$program" "${arguments[@]//'{n}'/$states}" --json \
    >"$summary.part"; then
    mv "$summary.part" "$summary"
  else
    rm "$summary.part"
    missing+=("$states states on $ranks ranks")
  fi
}

# scale strong|weak DEFAULT_SIZES ARGUMENTS...
scale() {
  kind=$1 most_states=100000000 missing=()
  IFS=, read -ra sizes <<<"$2"
  read_arguments "${@:3}"
  claim_folder
  begin abandon
  local size ranks states
  for size in "${sizes[@]}"; do
    for ranks in $(rank_counts); do
      states=$size
      [[ $kind == strong ]] || states=$((size * ranks))
      if ((states <= ${most_states:-states})); then measure "$size" "$states" "$ranks"; fi
    done
  done
  local status=0 run
  "$python" "$slurm/../scripts/scaling_table.py" "$folder" || status=1
  ((${#missing[@]} > 0)) || return $status
  for run in "${missing[@]}"; do say "failed: $run"; done
  return 1
}
