#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

// The compiler's generic vectors. Each kernel is built for another instruction set, so whatever it shares with the
// others is either always inlined or a template of its own `Cpu` type.
namespace pqshake::hqc {

template <class Element, std::size_t Width>
struct VectorType {
  using Type [[gnu::vector_size(Width)]] = Element;
};

template <class Element, std::size_t Width>
using Vector = typename VectorType<Element, Width>::Type;

template <class Cpu>
using Octets = Vector<std::int8_t, Cpu::width>;
template <class Cpu>
using Shorts = Vector<std::int16_t, Cpu::width>;
template <class Cpu>
using Words = Vector<std::uint64_t, Cpu::width>;

/// The same bits as another type of vector.
template <class To, class From>
[[gnu::always_inline]] inline To as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class V>
[[gnu::always_inline]] inline V load(const void* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
[[gnu::always_inline]] inline void store(void* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

/// Addition in characteristic 2.
template <class V>
[[gnu::always_inline]] inline void add_to(void* to, V value) {
  store(to, load<V>(to) ^ value);
}

template <class V>
using ElementOf = std::remove_cvref_t<decltype(V{}[0])>;

template <class V>
[[gnu::always_inline]] inline V splat(auto value) {
  return V{} | static_cast<ElementOf<V>>(value);
}

template <class V, std::size_t... Index>
consteval V counting(std::index_sequence<Index...> /*unused*/) {
  return V{static_cast<ElementOf<V>>(Index)...};
}

/// 0, 1, 2, ...
template <class V>
inline constexpr V iota = counting<V>(std::make_index_sequence<sizeof(V) / sizeof(ElementOf<V>)>{});

/// Unlike `?:`, never a branch, even where the target has no vector unit.
template <class V>
[[gnu::always_inline]] inline V select(V mask, V if_set, V otherwise) {
  return otherwise ^ (mask & (if_set ^ otherwise));
}

}  // namespace pqshake::hqc
