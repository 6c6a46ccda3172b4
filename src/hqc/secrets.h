#pragma once

#include <alloca.h>

#include <cstddef>
#include <cstring>

namespace pqshake::hqc {

/// Marks bytes that derive from secrets, yet may steer a branch. Does nothing: the Valgrind check links its own.
void declassify(const void* bytes, std::size_t count);

/// Hides a value from the optimiser, which could otherwise turn a mask back into a branch.
template <class T>
[[gnu::always_inline]] inline T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

/// Runs `work`, then wipes `depth` bytes of the stack that it used. Unlike wiping each variable, this also reaches
/// what the compiler spilled.
template <class Work>
void run_and_wipe_stack(std::size_t depth, const Work& work) {
  struct Wiper {
    std::size_t bytes;
    [[gnu::noinline]] ~Wiper() { explicit_bzero(alloca(bytes), bytes); }
  };
  const Wiper wiper{depth};
  [&]() __attribute__((noinline)) { work(); }();
}

}  // namespace pqshake::hqc
