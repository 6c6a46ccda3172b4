#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "hqc/kernels/field.h"
#include "hqc/kernels/vector.h"
#include "hqc/revision.h"
#include "hqc/ring.h"
#include "hqc/secrets.h"

namespace pqshake::hqc {

/// The shortened Reed-Solomon code's fixed matrices. Parity symbols come first, and the generator's first root is α.
template <std::size_t Set>
struct ReedSolomonTables {
  static constexpr Parameters set = parameter_sets[Set];
  static constexpr std::size_t parity = set.parity_symbols();
  static constexpr std::size_t correctable = set.correctable_symbols();

  using Row = std::array<std::uint8_t, 64>;
  static_assert(parity < sizeof(Row) && set.message_bytes <= sizeof(Row));

  /// Row i is Z^(parity + i) modulo the generator polynomial.
  static constexpr auto remainders = []() consteval {
    Row generator{1};
    for (std::size_t root = 1; root <= parity; ++root) {
      for (std::size_t j = root + 1; j-- > 0;) {
        generator[j] = field_product(generator[j], generator_powers[root]) ^ (j > 0 ? generator[j - 1] : 0);
      }
    }
    std::array<Row, set.message_bytes> rows{};
    Row previous{};
    previous[parity - 1] = 1;
    for (Row& row : rows) {
      for (std::size_t j = 0; j < parity; ++j) {
        row[j] = field_product(generator[j], previous[parity - 1]) ^ (j > 0 ? previous[j - 1] : 0);
      }
      previous = row;
    }
    return rows;
  }();

  /// Row i holds the generator's roots to the power i.
  static constexpr auto root_powers = []() consteval {
    std::array<Row, set.symbols> rows{};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < parity; ++j) rows[i][j] = generator_powers[i * (j + 1) % field_order];
    }
    return rows;
  }();

  /// Row i holds α^-p to the power i, for the position p of each message symbol.
  static constexpr auto locator_powers = []() consteval {
    std::array<Row, parity + 1 + correctable> rows{};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < set.message_bytes; ++j) {
        rows[i][j] = generator_powers[i * (field_order - parity - j) % field_order];
      }
    }
    return rows;
  }();
};

template <class Cpu, std::size_t Set>
class ReedSolomon {
 public:
  static void encode(std::uint8_t* symbols, const std::uint8_t* message) {
    Row remainder;
    for (std::size_t at = 0; at < parity; at += Cpu::width) {
      store(&remainder[at], combine(Tables::remainders.data(), at, message, message_bytes));
    }
    std::memcpy(symbols, remainder.data(), parity);
    std::memcpy(symbols + parity, message, message_bytes);
  }

  /// Too many errors give some other message, and no sign of it.
  static void decode(std::uint8_t* message, const std::uint8_t* symbols) {
    State state{};
    for (std::size_t at = 0; at < parity; at += Cpu::width) {
      store(&state[at], combine(Tables::root_powers.data(), at, symbols, Tables::set.symbols));
    }
    solve_key_equation(state);

    // Chien's search and Forney's formula, for the message symbols alone.
    const std::uint8_t* evaluator = state.data();
    const std::uint8_t* locator = state.data() + correctable;
    const Row* powers = Tables::locator_powers.data();
    Row errors;
    for (std::size_t at = 0; at < message_bytes; at += Cpu::width) {
      const V even = combine(powers, at, locator, correctable + 1, 2);
      const V odd = combine(powers + 1, at, locator + 1, correctable, 2);
      const V numerator = combine(powers + parity + 1, at, evaluator, correctable);
      store(&errors[at], (even == odd) & field_multiply<Cpu>(numerator, field_invert<Cpu>(odd)));
    }
    for (std::size_t i = 0; i < message_bytes; ++i) message[i] = symbols[parity + i] ^ errors[i];
  }

 private:
  using V = Octets<Cpu>;
  using Tables = ReedSolomonTables<Set>;
  using Row = typename Tables::Row;
  static constexpr std::size_t parity = Tables::parity;
  static constexpr std::size_t correctable = Tables::correctable;
  static constexpr std::size_t message_bytes = Tables::set.message_bytes;
  static constexpr std::size_t state_bytes = 3 * correctable + 1;
  using State = std::array<std::uint8_t, round_up(state_bytes, Cpu::width) + 1>;

  /// One vector, from column `at`, of the weighted sum of every `step`th row.
  static V combine(const Row* rows, std::size_t at, const std::uint8_t* weights, std::size_t count,
                   std::size_t step = 1) {
    V sum{};
    for (std::size_t i = 0; i < count; i += step) {
      sum ^= field_multiply<Cpu>(load<V>(&rows[i][at]), splat<V>(weights[i]));
    }
    return sum;
  }

  /// Turns syndromes into the high-order evaluator followed by the locator, by the reformulated inversionless
  /// Berlekamp-Massey algorithm (Sarwate and Shanbhag, 2001): it needs no division and no sum across a vector.
  static void solve_key_equation(State& state) {
    state[state_bytes - 1] = 1;
    State saved = state;
    V scale = splat<V>(1);
    std::int32_t balance = 0;
    for (std::size_t step = 0; step < parity; ++step) {
      const V discrepancy = splat<V>(state[0]);
      const std::int32_t lengthen = opaque((-std::int32_t{state[0]} & ~balance) >> 31);
      for (std::size_t at = 0; at < state_bytes; at += Cpu::width) {
        const V shifted = load<V>(&state[at + 1]);
        const V old = load<V>(&saved[at]);
        store(&state[at], field_multiply<Cpu>(shifted, scale) ^ field_multiply<Cpu>(old, discrepancy));
        store(&saved[at], select(splat<V>(lengthen), shifted, old));
      }
      scale = select(splat<V>(lengthen), discrepancy, scale);
      balance = (balance ^ lengthen) + 1 + lengthen;  // -balance - 1, or balance + 1.
    }
  }
};

}  // namespace pqshake::hqc
