/*
 * The take-back protocol of scheduler/src/core/processor_state.hpp, on one processor:
 *
 *  - Only one thread is ever in the scheduler's code, and it is the processor's holder.
 *  - A task that loses its processor has its Standby job started, and only once.
 *
 * As in wake_up.pml, a write may be seen late unless a fence follows, and each NO_… macro removes
 * one step and must break the model.
 *
 * It leaves out why the monitor takes a processor, and the wait for a job that has started.
 * run_next.pml has the one way in which a task is queued without a claim.
 */
#define WORKERS 2
#define IN_USER_CODE 1

byte word;  /* Twice the tick, plus the mode. */
byte holder = 0;
byte inside;  /* Threads that touch what the processor owns. */
bool offered = true;  /* The processor waits for `holder` to pick it up. */

bool standby[WORKERS];
bool unseen_standby[WORKERS];
byte started[WORKERS];
bool withdrawn[WORKERS];
bool blocked_with_standby[WORKERS];

inline claim(ticket, won) {
#ifdef NO_COMPARE_AND_SWAP
  won = (word == ticket);
  if
  :: won -> word = ticket - IN_USER_CODE
  :: else
  fi
#else
  atomic {
    won = (word == ticket);
    word = (won -> ticket - IN_USER_CODE : word)
  }
#endif
}

inline use_processor() {
  inside++;
  assert(inside == 1);
  inside--
}

inline publish_standby(w) {
  atomic { standby[w] = standby[w] || unseen_standby[w]; unseen_standby[w] = false }
}

inline start_standby(w) {
  atomic { started[w] = started[w] + standby[w]; standby[w] = false }
}

active [WORKERS] proctype worker() {
  byte me = _pid, ticket, turns;
  bool won;
end:
  atomic { offered && holder == me -> offered = false };
  do
  :: assert(holder == me);
     use_processor();
#ifdef NO_TICK
     ticket = word + IN_USER_CODE;
#else
     ticket = word + 2 + IN_USER_CODE;
#endif
     word = ticket;
     turns++;
     if
     :: turns < 3 ->  /* The task waits, and the worker re-enters the scheduler. */
        claim(ticket, won);
        if
        :: won
        :: else -> goto end
        fi
     :: unseen_standby[me] = true;  /* The task makes a Standby, and then blocks for good. */
#ifndef NO_STANDBY_FENCE
        publish_standby(me);
#endif
#ifndef NO_STANDBY_RECHECK
        if
        :: word != ticket -> publish_standby(me); start_standby(me)
        :: else
        fi;
#endif
        publish_standby(me);
        if
        :: blocked_with_standby[me] = true
        :: atomic { withdrawn[me] = standby[me]; standby[me] = false };  /* Or it ends at once. */
           assert(withdrawn[me] + started[me] == 1)
        fi;
        break
     fi
  od
}

active proctype monitor() {
  byte ticket, loser, looks;
  bool won;
  for (looks : 1 .. 3) {
end:
    atomic { word % 2 == IN_USER_CODE -> ticket = word };
    loser = holder;
    claim(ticket, won);
    if
    :: won ->
       assert(loser == holder);
       use_processor();
       start_standby(loser);
       atomic { holder = 1 - loser; offered = true }
    :: else
    fi
  }
}

init {
  byte w;
  timeout;
  for (w : 0 .. WORKERS - 1) {
    assert(started[w] + withdrawn[w] <= 1);
    assert(!blocked_with_standby[w] || started[w] == 1 || (holder == w && !offered))
  }
}
