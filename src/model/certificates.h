#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace pqshake {

/// The key type of every signature scheme that is modelled by its sizes.
inline constexpr std::string_view synthetic_signature_algorithm = "pqshake-synthetic-signature";

/// The lengths of a Certificate message and of the signature in a CertificateVerify have 24 and 16 bits.
inline constexpr std::size_t max_certificate_message_bytes = 0xff'ffff;
inline constexpr std::size_t max_signature_bytes = 0xffff;

/// A kind of certificate that pqshake generates.
struct CertificateKind {
  std::string_view name;
  std::string_view algorithm;  // OpenSSL's name for the key type.
  std::string_view curve;      // For ECDSA.
  unsigned bits;               // For RSA.
  bool post_quantum;
  std::size_t key_bytes;        // As a certificate encodes the public key.
  std::size_t signature_bytes;  // For ECDSA, the most common length.

  [[nodiscard]] bool is_synthetic() const { return algorithm == synthetic_signature_algorithm; }
};

/// Those with real algorithms.
[[nodiscard]] std::span<const CertificateKind> get_all_certificate_kinds();

/// The synthetic kinds that have the name of a real scheme.
[[nodiscard]] std::span<const CertificateKind> get_named_synthetic_kinds();

/// Ignores case, `-` and `_`, and also takes `sig-KEY-SIGNATURE`. Null if unknown. Throws `InputError` if a size is out
/// of range.
[[nodiscard]] const CertificateKind* find_certificate_kind(std::string_view name);

/// The real kind whose identifiers' lengths a synthetic `kind` has: one with the same sizes, or else ML-DSA-44.
/// A real kind is its own counterpart.
[[nodiscard]] const CertificateKind& get_real_counterpart(const CertificateKind& kind);

}  // namespace pqshake
