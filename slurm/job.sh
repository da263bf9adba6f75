# shellcheck shell=bash
# What all jobs share: the site's settings, starting ranks, and requeueing. A job script defines
# `progress`, which prints something else once lasting work has been done, and calls `begin` and
# `attempt`.

warned=false
trap 'warned=true' USR1

slurm=${VALUERANK_SLURM:-$SLURM_SUBMIT_DIR/slurm}
# shellcheck source=slurm/site.sh
source "${VALUERANK_SITE:-$slurm/site.sh}" || exit
# Before `set -eu`, which the scripts of modules and conda do not survive.
load_software || exit
set -euo pipefail

readonly usage_error=2 bad_input=3 not_converged=4 stopped_at_checkpoint=85
# One task of an array has the array's own id, by which scontrol would requeue them all.
job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_JOB_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
restarts=${SLURM_RESTART_COUNT:-0}
tasks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * ${SLURM_NTASKS_PER_NODE:-1}))}

say() { echo "$(date '+%F %T') job $job: $*" >&2; }

refuse() {
  say "$@"
  exit $usage_error
}

# Sets `launch` to the words that start so many ranks.
prepare_launch() {
  launch=("${launcher[@]}" -n "$1")
  # mpirun fills one node before the next, but srun would spread them over all.
  if [[ ${launcher[0]} == *srun ]]; then
    launch+=(--nodes $((($1 * SLURM_JOB_NUM_NODES + tasks - 1) / tasks)))
  fi
}

job_field() { scontrol show job "$job" | grep -o -m 1 "\b$1=[^ ]*" | cut -d = -f 2; }

requeue() {
  say "$1, so it is requeued"
  # SLURM ends the job at once, maybe before scontrol returns.
  trap '' TERM
  scontrol requeue "$job" || say "SLURM refused that. Submit the same command again to go on."
  exit $stopped_at_checkpoint
}

# SLURM may have done so itself. It does not where the site cancels such jobs, or where the job ends
# within its grace time because the notice, a SIGTERM, has killed the ranks.
requeue_if_preempted() {
  if [[ $(job_field PreemptTime) == [0-9]* && $(job_field Restarts) == "$restarts" ]]; then
    requeue "pre-empted"
  fi
}

give_up() {
  say "$1. To go on, submit the same command with a longer --time."
  exit 1
}

requeue_unless_stuck() {
  requeue_if_preempted
  local requeues=0 fruitless=0
  [[ ! -s $notes.requeues ]] || read -r requeues fruitless <"$notes.requeues"
  if [[ $(progress) == "$progress_at_start" ]]; then
    fruitless=$((fruitless + 1))
  else
    fruitless=0
  fi
  ((fruitless < most_fruitless_runs)) || give_up "no progress in $fruitless runs"
  ((requeues < most_requeues)) || give_up "unfinished after $requeues requeues"
  echo $((requeues + 1)) $fruitless >"$notes.requeues" || exit
  requeue "out of time"
}

# For when the ranks have died, or SLURM is ending the job. A job that its owner cancels stays so.
requeue_if_interrupted() {
  requeue_if_preempted
  [[ $reaction != finish ]] || return 0
  # A save may come too late.
  if [[ $(job_field Reason) == TimeLimit ]]; then requeue_unless_stuck; fi
  # The signal kills ranks that are still starting.
  if $warned && [[ $(job_field JobState) == RUNNING ]]; then requeue_unless_stuck; fi
}

# Returns the status of a command that ends by printing a summary, unless the job is requeued.
attempt() {
  local status=0 told=false
  if $warned && [[ $reaction != finish ]]; then requeue_unless_stuck; fi
  # The shell handles no signal while a command runs in the foreground.
  "$@" >"$notes.output" &
  local child=$!
  while kill -0 $child 2>/dev/null; do
    if $warned && ! $told; then
      told=true
      case $reaction in
        save) kill -USR1 $child || true ;;
        abandon) requeue_unless_stuck ;;
      esac
    fi
    wait $child || true
  done
  wait $child || status=$?
  # srun can return 0 when it has failed to start the ranks.
  if ((status == 0)) && [[ ! -s $notes.output ]]; then
    say "$1 left no summary in $scratch"
    status=1
  fi
  cat "$notes.output" || status=1
  rm "$notes.output"

  case $status in
    # The program's own verdicts, which another run would repeat.
    0 | "$usage_error" | "$bad_input" | "$not_converged") ;;
    "$stopped_at_checkpoint") requeue_unless_stuck ;;
    *) requeue_if_interrupted ;;
  esac
  return $status
}

# begin REACTION: on the warning of the time limit, a command is told to `save`, is left to
# `finish`, or is `abandon`ed, to be run again from its start.
begin() {
  reaction=$1
  say "run $((restarts + 1)), on $tasks cores of $SLURM_JOB_NODELIST"
  command -v "$program" >/dev/null || refuse "there is no $program: build it, or edit site.sh"
  mkdir -p "$scratch"
  # What one run of the job tells the next. An old job may have had the same id.
  notes=$scratch/${SLURM_CLUSTER_NAME:-job}-$job
  ((restarts > 0)) || rm -f "$notes".*
  progress_at_start=$(progress)
  trap 'requeue_if_interrupted; exit 143' TERM
}
