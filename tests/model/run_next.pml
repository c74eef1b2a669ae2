/*
 * Worker::try_run_next of scheduler/src/core/worker.cpp, which fills the `next` slot without a claim
 * while the monitor may take the processor and let it go idle: the task is queued exactly once, and
 * is not left in the idle processor's slot.
 *
 * As in wake_up.pml, each NO_… macro removes one step and must break the model.
 */
bool taken, next, unseen_next;
byte in_global_queue;

inline publish_next() {
  atomic { next = next || unseen_next; unseen_next = false }
}

inline move_to_global_queue() {
  atomic { in_global_queue = in_global_queue + next; next = false }
}

active proctype waker() {
  if
  :: !taken ->
     unseen_next = true;
#ifndef NO_OFFER_FENCE
     publish_next();
#endif
#ifndef NO_OFFER_RECHECK
     if
     :: taken -> publish_next(); move_to_global_queue()
     :: else
     fi;
#endif
     publish_next()
  :: else -> in_global_queue++
  fi
}

active proctype monitor() {
  taken = true;
  move_to_global_queue()
}

init {
  timeout;
  assert(in_global_queue == 1 && !next)
}
