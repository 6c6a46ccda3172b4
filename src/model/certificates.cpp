#include "model/certificates.h"

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <mutex>
#include <string>

#include "base/error.h"
#include "base/synthetic_groups.h"
#include "base/text.h"

namespace pqshake {
namespace {

constexpr std::array kinds{
    CertificateKind{"ecdsa-p256", "EC", "P-256", 0, false, 65, 71},
    CertificateKind{"ecdsa-p384", "EC", "P-384", 0, false, 97, 103},
    CertificateKind{"rsa2048", "RSA", "", 2048, false, 270, 256},
    CertificateKind{"rsa3072", "RSA", "", 3072, false, 398, 384},
    CertificateKind{"rsa4096", "RSA", "", 4096, false, 526, 512},
    CertificateKind{"ed25519", "ED25519", "", 0, false, 32, 64},
    CertificateKind{"mldsa44", "ML-DSA-44", "", 0, true, 1312, 2420},
    CertificateKind{"mldsa65", "ML-DSA-65", "", 0, true, 1952, 3309},
    CertificateKind{"mldsa87", "ML-DSA-87", "", 0, true, 2592, 4627},
    CertificateKind{"slhdsa-sha2-128s", "SLH-DSA-SHA2-128s", "", 0, true, 32, 7856},
    CertificateKind{"slhdsa-sha2-128f", "SLH-DSA-SHA2-128f", "", 0, true, 32, 17088},
    CertificateKind{"slhdsa-sha2-192s", "SLH-DSA-SHA2-192s", "", 0, true, 48, 16224},
    CertificateKind{"slhdsa-sha2-192f", "SLH-DSA-SHA2-192f", "", 0, true, 48, 35664},
    CertificateKind{"slhdsa-sha2-256s", "SLH-DSA-SHA2-256s", "", 0, true, 64, 29792},
    CertificateKind{"slhdsa-sha2-256f", "SLH-DSA-SHA2-256f", "", 0, true, 64, 49856},
    CertificateKind{"slhdsa-shake-128s", "SLH-DSA-SHAKE-128s", "", 0, true, 32, 7856},
    CertificateKind{"slhdsa-shake-128f", "SLH-DSA-SHAKE-128f", "", 0, true, 32, 17088},
    CertificateKind{"slhdsa-shake-192s", "SLH-DSA-SHAKE-192s", "", 0, true, 48, 16224},
    CertificateKind{"slhdsa-shake-192f", "SLH-DSA-SHAKE-192f", "", 0, true, 48, 35664},
    CertificateKind{"slhdsa-shake-256s", "SLH-DSA-SHAKE-256s", "", 0, true, 64, 29792},
    CertificateKind{"slhdsa-shake-256f", "SLH-DSA-SHAKE-256f", "", 0, true, 64, 49856},
};

// The sizes of Falcon's padded format.
constexpr std::array named_synthetic_kinds{
    CertificateKind{"fndsa512", synthetic_signature_algorithm, "", 0, true, 897, 666},
    CertificateKind{"fndsa1024", synthetic_signature_algorithm, "", 0, true, 1793, 1280},
};

const CertificateKind* register_synthetic_kind(std::string_view name) {
  const auto sizes = parse_synthetic_sizes(name, "sig");
  if (!sizes) return nullptr;
  if (sizes->output_bytes == 0 || sizes->output_bytes > max_signature_bytes) {
    throw InputError{std::format("{}: a signature must have 1 to {} bytes, the limit of TLS",
                                 escape_control_characters(name), max_signature_bytes)};
  }
  if (sizes->key_bytes == 0 || sizes->key_bytes > max_certificate_message_bytes) {
    throw InputError{std::format("{}: a public key must have 1 to {} bytes, the limit of TLS for a whole chain",
                                 escape_control_characters(name), max_certificate_message_bytes)};
  }
  static std::mutex mutex;
  static std::map<std::string, CertificateKind> registered;
  const std::scoped_lock lock{mutex};
  const auto [entry, is_new] = registered.try_emplace(std::format("sig-{}-{}", sizes->key_bytes, sizes->output_bytes));
  if (is_new)
    entry->second = {entry->first, synthetic_signature_algorithm, "", 0, true, sizes->key_bytes, sizes->output_bytes};
  return &entry->second;
}

}  // namespace

std::span<const CertificateKind> get_all_certificate_kinds() { return kinds; }

std::span<const CertificateKind> get_named_synthetic_kinds() { return named_synthetic_kinds; }

const CertificateKind* find_certificate_kind(std::string_view name) {
  const std::string expected = normalize_name(name);
  for (const auto table : {get_all_certificate_kinds(), get_named_synthetic_kinds()}) {
    const auto found = std::ranges::find(table, expected, [](const auto& kind) { return normalize_name(kind.name); });
    if (found != table.end()) return &*found;
  }
  return register_synthetic_kind(name);
}

const CertificateKind& get_real_counterpart(const CertificateKind& kind) {
  if (!kind.is_synthetic()) return *find_certificate_kind(kind.name);
  // The length of an ECDSA signature varies, so no synthetic scheme has its sizes.
  const auto* found = std::ranges::find_if(kinds, [&](const CertificateKind& real) {
    return real.curve.empty() && real.key_bytes == kind.key_bytes && real.signature_bytes == kind.signature_bytes;
  });
  return found == kinds.end() ? *find_certificate_kind("mldsa44") : *found;
}

}  // namespace pqshake
