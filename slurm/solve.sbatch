#!/usr/bin/env bash
# One run of valuerank on all of the job's tasks. A solver saves its state and goes on from there.
#   slurm/submit --ntasks 16 slurm/solve.sbatch COMMAND MODEL [OPTIONS]
#SBATCH --job-name=valuerank --output=%x-%j.log --time=1:00:00
#SBATCH --requeue --open-mode=append --signal=B:USR1@300

# shellcheck source=slurm/job.sh
source "${VALUERANK_SLURM:-$SLURM_SUBMIT_DIR/slurm}/job.sh" || exit

# option NAME ARGUMENTS...: prints the value that they give to that option.
option() {
  local name=$1
  while shift && (($# > 0)); do
    case $1 in
      "$name") printf %s "${2:-}" ;;
      "$name"=*) printf %s "${1#*=}" ;;
    esac
  done
}

# Each of Monte Carlo's own options implies that method.
samples() {
  local name
  for name in --states --walks --confidence --seed; do
    [[ ! $(option $name "$@") ]] || return 0
  done
  [[ $(option --method "$@") == monte-carlo ]]
}

(($# > 0)) || refuse "the arguments are those of valuerank: COMMAND MODEL [OPTIONS]"

# Named by the command, so that it also serves when that is submitted again.
own_checkpoint=$scratch/$(printf '%s\0' "$PWD" "$@" | sha256sum | cut -c -16).h5
checkpoint='' reaction=finish saving=()
if [[ $1 =~ ^(evaluate|solve|pagerank|stationary)$ ]] && ! samples "$@"; then
  reaction=save
  checkpoint=$(option --checkpoint "$@")
  [[ $checkpoint ]] || checkpoint=$own_checkpoint saving=(--checkpoint "$own_checkpoint")
  [[ $(option --checkpoint-every "$@") ]] || saving+=(--checkpoint-every "$checkpoint_seconds")
fi
# A run that is stopped before it gets to work saves the same again.
progress() { [[ ! -f $checkpoint ]] || cksum <"$checkpoint"; }

begin $reaction
if [[ -e $notes.finished ]]; then
  say "it has finished already"
  exit "$(<"$notes.finished")"
fi
[[ ! $checkpoint ]] || say "the checkpoint is $checkpoint"
prepare_launch "$tasks"
status=0
attempt "${launch[@]}" "$program" "$@" "${saving[@]}" || status=$?
if ((status == 0 || status == not_converged)); then
  echo $status >"$notes.finished"
  rm -f "$own_checkpoint"
fi
say "valuerank ended with status $status"
exit $status
