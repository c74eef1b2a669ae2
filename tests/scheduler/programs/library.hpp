// A library as third parties write them: it keeps state for each thread, and calls back.
#pragma once

extern "C" {

/// Sets its "current user" and errno, calls `wait`, and returns whether both still hold.
bool library_keeps_user(int user, void (*wait)());
/// Calls `wait` under a `std::mutex`.
void library_locks(void (*wait)());
/// Calls `wait` in a static's initialiser, and returns how often that has run.
int library_initialises(void (*wait)());
/// Writes to both ends of a local array of 336 KiB.
int library_uses_large_frame();
}
