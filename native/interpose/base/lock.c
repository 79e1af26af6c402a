#include "base/lock.h"

#include <pthread.h>

#include "base/fork.h"
#include "base/signals.h"

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void recorder_lock(void) {
  signals_hold();
  pthread_mutex_lock(&mutex);
}

void recorder_unlock(void) {
  pthread_mutex_unlock(&mutex);
  signals_release();
}

// The lock is not taken around fork: the child drops all that it guards, and a fork can then never wait for us.
static void reset_lock(void) { mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; }
RESET_AFTER_FORK(reset_lock);
