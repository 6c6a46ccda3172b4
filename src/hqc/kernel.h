#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hqc/revision.h"
#include "hqc/ring.h"

namespace pqshake::hqc {

/// The arithmetic of one parameter set on one kind of processor. No branch or address depends on an operand.
struct Routines {
  void (*multiply)(Polynomial& product, const Polynomial& a, const Polynomial& b);
  void (*add_support)(Polynomial& sum, const Support& support, std::size_t weight);

  /// Sets an entry of `repeats` to all ones where a key's position equals an earlier one, and to zero elsewhere.
  void (*mark_repeats)(Support& repeats, const Support& support);
  /// From last to first, replaces a position that equals a later one by its own index.
  void (*settle_repeats)(Noise& noise);

  void (*add_codeword)(Polynomial& sum, const std::uint8_t* message);
  void (*decode_reed_muller)(std::uint8_t* symbols, const Polynomial& received);
  void (*decode_reed_solomon)(std::uint8_t* message, const std::uint8_t* symbols);
};

struct Kernel {
  std::string_view name;
  std::array<Routines, parameter_sets.size()> routines;  // In the order of `parameter_sets`.
};

/// The kernels that this processor can run, fastest first.
[[nodiscard]] std::vector<const Kernel*> supported_kernels();

/// The kernel that PQSHAKE_HQC_KERNEL names, or else the fastest. Throws InputError if it is unknown or cannot run.
[[nodiscard]] const Kernel& chosen_kernel();

}  // namespace pqshake::hqc
