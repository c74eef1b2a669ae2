/*
 * The protocol of scheduler/src/thread_locals/credentials.hpp: while setuid walks glibc's list of
 * threads, no worker is moving its id from one control block to another.
 *
 * As in wake_up.pml, a write may be seen late unless a fence follows, and each NO_… macro removes
 * one step and must break the model. A switch has no fence. The membarrier publishes for it.
 */
#define WORKERS 2

bool changing;
bool walking;
bool switching[WORKERS];
bool unseen_switching[WORKERS];
bool moving[WORKERS];

inline publish(w) {
  atomic { switching[w] = switching[w] || unseen_switching[w]; unseen_switching[w] = false }
}

active [WORKERS] proctype worker() {
  byte me = _pid, turn;
  for (turn : 1 .. 2) {
    unseen_switching[me] = true;
    if
    :: publish(me)
    :: skip
    fi;
#ifndef NO_LOOK_AT_CHANGING
    do
    :: changing ->
       atomic { switching[me] = false; unseen_switching[me] = false };
       !changing;
       switching[me] = true
#ifdef NO_SECOND_LOOK
       ; break
#endif
    :: else -> break
    od;
#endif
    moving[me] = true;
    assert(!walking);
    moving[me] = false;
    atomic { switching[me] = false; unseen_switching[me] = false }
  }
}

active proctype setuid() {
  byte w, call;
  for (call : 1 .. 2) {
    changing = true;
#ifndef NO_MEMBARRIER
    for (w : 0 .. WORKERS - 1) { publish(w) }
#endif
#ifndef NO_WAIT_FOR_SWITCHES
    for (w : 0 .. WORKERS - 1) { !switching[w] }
#endif
    walking = true;
    for (w : 0 .. WORKERS - 1) { assert(!moving[w]) }
    walking = false;
    changing = false
  }
}
