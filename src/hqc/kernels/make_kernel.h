#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "hqc/kernel.h"
#include "hqc/kernels/kernels.h"
#include "hqc/kernels/product.h"
#include "hqc/kernels/reed_muller.h"
#include "hqc/kernels/reed_solomon.h"
#include "hqc/kernels/support.h"

// The algorithms are written once, over a `Cpu` type that supplies:
//
//   width                        bytes in a vector
//   Lanes                        a vector of one or four 128-bit lanes, for products
//   inline_chunks                the length from which a product is a function call
//   multiply_low, multiply_high  in each lane, the carry-less product of the low or of the high words
//   straddle(a, b)               in each lane, the high word of a, then the low word of b
//   join                         four chunks as one vector, if there are four lanes
//   Router                       see TableRouter
//   field_multiply               optional
namespace pqshake::hqc {

template <class Cpu, std::size_t Set>
void add_codeword(Polynomial& sum, const std::uint8_t* message) {
  std::uint8_t symbols[parameter_sets[Set].symbols];
  ReedSolomon<Cpu, Set>::encode(symbols, message);
  ReedMuller<Cpu, Set>::add_encoded(sum, symbols);
}

template <class Cpu, std::size_t... Set>
consteval Kernel make_kernel(std::string_view name, std::index_sequence<Set...> /*unused*/) {
  return {name,
          {Routines{
              .multiply = multiply<Cpu, parameter_sets[Set].ring_bits>,
              .add_support = add_support<Cpu, parameter_sets[Set].ring_bytes()>,
              .mark_repeats = mark_repeats<Cpu, parameter_sets[Set].key_weight>,
              .settle_repeats = settle_repeats<Cpu, parameter_sets[Set].encrypt_weight>,
              .add_codeword = add_codeword<Cpu, Set>,
              .decode_reed_muller = ReedMuller<Cpu, Set>::decode,
              .decode_reed_solomon = ReedSolomon<Cpu, Set>::decode,
          }...}};
}

template <class Cpu>
consteval Kernel make_kernel(std::string_view name) {
  return make_kernel<Cpu>(name, std::make_index_sequence<parameter_sets.size()>{});
}

}  // namespace pqshake::hqc
