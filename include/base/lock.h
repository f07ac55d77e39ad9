#pragma once

#include <pthread.h>

static inline void unlock_at(pthread_mutex_t *const *mutex)
{
	pthread_mutex_unlock(*mutex);
}

static inline pthread_mutex_t *locked(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

/* Holds a mutex until the end of the block. */
#define HOLD(mutex) \
	pthread_mutex_t *const held __attribute__((cleanup(unlock_at), unused)) = locked(mutex)
