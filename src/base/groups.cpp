#include "base/groups.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <optional>
#include <utility>

#include "base/synthetic_groups.h"
#include "base/text.h"

namespace pqshake {
namespace {

using enum Scheme::Algorithm;
using enum Group::Implementation;

constexpr Scheme x25519{"X25519", montgomery, 32, 32, 32};
constexpr Scheme x448{"X448", montgomery, 56, 56, 56};
constexpr Scheme p224{"P-224", weierstrass, 57, 57, 28};
constexpr Scheme p256{"P-256", weierstrass, 65, 65, 32};
constexpr Scheme p384{"P-384", weierstrass, 97, 97, 48};
constexpr Scheme p521{"P-521", weierstrass, 133, 133, 66};
constexpr Scheme bp256{"brainpoolP256r1", weierstrass, 65, 65, 32};
constexpr Scheme bp384{"brainpoolP384r1", weierstrass, 97, 97, 48};
constexpr Scheme bp512{"brainpoolP512r1", weierstrass, 129, 129, 64};
constexpr Scheme sm2{"SM2", weierstrass, 65, 65, 32};
constexpr Scheme ffdhe2048{"ffdhe2048", finite_field, 256, 256, 256};
constexpr Scheme ffdhe3072{"ffdhe3072", finite_field, 384, 384, 384};
constexpr Scheme ffdhe4096{"ffdhe4096", finite_field, 512, 512, 512};
constexpr Scheme ffdhe6144{"ffdhe6144", finite_field, 768, 768, 768};
constexpr Scheme ffdhe8192{"ffdhe8192", finite_field, 1024, 1024, 1024};
constexpr Scheme mlkem512{"ML-KEM-512", ml_kem, 800, 768, 32};
constexpr Scheme mlkem768{"ML-KEM-768", ml_kem, 1184, 1088, 32};
constexpr Scheme mlkem1024{"ML-KEM-1024", ml_kem, 1568, 1568, 32};
constexpr Scheme kyber768{"Kyber768", ml_kem, 1184, 1088, 32};
constexpr Scheme hqc1{"HQC-1", hqc, 2241, 4433, 32};
constexpr Scheme hqc3{"HQC-3", hqc, 4514, 8978, 32};
constexpr Scheme hqc5{"HQC-5", hqc, 7237, 14421, 32};

constexpr std::array groups{
    Group{"x25519", GroupId{0x001d}, openssl, 128, &x25519},
    Group{"x448", GroupId{0x001e}, openssl, 224, &x448},
    Group{"secp256r1", GroupId{0x0017}, openssl, 128, &p256, nullptr, "P-256"},
    Group{"secp384r1", GroupId{0x0018}, openssl, 192, &p384, nullptr, "P-384"},
    Group{"secp521r1", GroupId{0x0019}, openssl, 256, &p521, nullptr, "P-521"},
    Group{"brainpoolP256r1tls13", GroupId{0x001f}, openssl, 128, &bp256},
    Group{"brainpoolP384r1tls13", GroupId{0x0020}, openssl, 192, &bp384},
    Group{"brainpoolP512r1tls13", GroupId{0x0021}, openssl, 256, &bp512},
    Group{"ffdhe2048", GroupId{0x0100}, openssl, 112, &ffdhe2048},
    Group{"ffdhe3072", GroupId{0x0101}, openssl, 128, &ffdhe3072},
    Group{"ffdhe4096", GroupId{0x0102}, openssl, 128, &ffdhe4096},
    Group{"ffdhe6144", GroupId{0x0103}, openssl, 128, &ffdhe6144},
    Group{"ffdhe8192", GroupId{0x0104}, openssl, 192, &ffdhe8192},
    Group{"MLKEM512", GroupId{0x0200}, openssl, 128, &mlkem512},
    Group{"MLKEM768", GroupId{0x0201}, openssl, 192, &mlkem768},
    Group{"MLKEM1024", GroupId{0x0202}, openssl, 256, &mlkem1024},
    Group{"X25519MLKEM768", GroupId{0x11ec}, openssl, 192, &mlkem768, &x25519},
    Group{"SecP256r1MLKEM768", GroupId{0x11eb}, openssl, 192, &p256, &mlkem768},
    Group{"SecP384r1MLKEM1024", GroupId{0x11ed}, openssl, 256, &p384, &mlkem1024},
    // From OpenSSL 4.0 on.
    Group{"curveSM2", GroupId{0x0029}, openssl, 128, &sm2},
    Group{"curveSM2MLKEM768", GroupId{0x11ee}, openssl, 192, &sm2, &mlkem768},

    // Code points and order of parts are oqs-provider's.
    Group{"x25519_mlkem512", GroupId{0x2fb6}, pqshake, 128, &mlkem512, &x25519},
    Group{"p256_mlkem512", GroupId{0x2f4b}, pqshake, 128, &p256, &mlkem512},
    Group{"x448_mlkem768", GroupId{0x2fb7}, pqshake, 192, &mlkem768, &x448},
    Group{"p384_mlkem768", GroupId{0x2f4c}, pqshake, 192, &p384, &mlkem768},
    Group{"p521_mlkem1024", GroupId{0x2f4d}, pqshake, 256, &p521, &mlkem1024},
    Group{"hqc1", GroupId{0xfe33}, pqshake, 128, &hqc1},
    Group{"p256_hqc1", GroupId{0xfe34}, pqshake, 128, &p256, &hqc1},
    Group{"x25519_hqc1", GroupId{0xfe35}, pqshake, 128, &x25519, &hqc1},
    Group{"hqc3", GroupId{0xfe36}, pqshake, 192, &hqc3},
    Group{"p384_hqc3", GroupId{0xfe37}, pqshake, 192, &p384, &hqc3},
    Group{"x448_hqc3", GroupId{0xfe38}, pqshake, 192, &x448, &hqc3},
    Group{"hqc5", GroupId{0xfe39}, pqshake, 256, &hqc5},
    Group{"p521_hqc5", GroupId{0xfe3a}, pqshake, 256, &p521, &hqc5},
    // Ours alone, from the private-use range.
    Group{"x25519_hqc3", GroupId{0xfef3}, pqshake, 192, &x25519, &hqc3},

    Group{"secp224r1", GroupId{0x0015}, foreign, 112, &p224},
    Group{"brainpoolP256r1", GroupId{0x001a}, foreign, 128, &bp256},
    Group{"brainpoolP384r1", GroupId{0x001b}, foreign, 192, &bp384},
    Group{"brainpoolP512r1", GroupId{0x001c}, foreign, 256, &bp512},
    Group{"X25519Kyber768Draft00", GroupId{0x6399}, foreign, 192, &x25519, &kyber768},
    Group{"SecP256r1Kyber768Draft00", GroupId{0x639a}, foreign, 192, &p256, &kyber768},
    Group{"bp256_mlkem512", GroupId{0xfe20}, foreign, 128, &mlkem512, &bp256},
    Group{"bp384_mlkem768", GroupId{0xfe21}, foreign, 192, &mlkem768, &bp384},
    Group{"bp512_mlkem1024", GroupId{0xfe22}, foreign, 256, &mlkem1024, &bp512},
};

/// A code point that is only named: its key share sizes are not recorded.
struct NamedCodePoint {
  std::uint16_t code;
  std::string_view name;
};

// The remaining classical groups of IANA's TLS Supported Groups registry.
// clang-format off
constexpr auto classical_code_points = std::to_array<NamedCodePoint>({
    {0x0001, "sect163k1"}, {0x0002, "sect163r1"}, {0x0003, "sect163r2"}, {0x0004, "sect193r1"}, {0x0005, "sect193r2"},
    {0x0006, "sect233k1"}, {0x0007, "sect233r1"}, {0x0008, "sect239k1"}, {0x0009, "sect283k1"}, {0x000a, "sect283r1"},
    {0x000b, "sect409k1"}, {0x000c, "sect409r1"}, {0x000d, "sect571k1"}, {0x000e, "sect571r1"}, {0x000f, "secp160k1"},
    {0x0010, "secp160r1"}, {0x0011, "secp160r2"}, {0x0012, "secp192k1"}, {0x0013, "secp192r1"}, {0x0014, "secp224k1"},
    {0x0016, "secp256k1"}, {0x0022, "GC256A"}, {0x0023, "GC256B"}, {0x0024, "GC256C"}, {0x0025, "GC256D"},
    {0x0026, "GC512A"}, {0x0027, "GC512B"}, {0x0028, "GC512C"}, {0xff01, "arbitrary_explicit_prime_curves"},
    {0xff02, "arbitrary_explicit_char2_curves"},
});

// The remaining post-quantum groups of that registry, and the experimental code points of oqs-provider, BoringSSL and
// Cloudflare. Where oqs-provider reassigned a code point, the later name is listed.
constexpr auto post_quantum_code_points = std::to_array<NamedCodePoint>({
    {0x0203, "frodo976shake"}, {0x0204, "frodo1344aes"}, {0x0205, "frodo1344shake"}, {0x0214, "ntru_hps2048509"},
    {0x0215, "ntru_hps2048677"}, {0x0216, "ntru_hps4096821"}, {0x0217, "ntru_hrss701"}, {0x0218, "lightsaber"},
    {0x0219, "saber"}, {0x021a, "firesaber"}, {0x021b, "sidhp434"}, {0x021c, "sidhp503"}, {0x021d, "sidhp610"},
    {0x021e, "sidhp751"}, {0x021f, "sikep434"}, {0x0220, "sikep503"}, {0x0221, "sikep610"}, {0x0222, "sikep751"},
    {0x022c, "hqc128"}, {0x022d, "hqc192"}, {0x022e, "hqc256"}, {0x022f, "ntrulpr653"}, {0x0230, "ntrulpr761"},
    {0x0231, "ntrulpr857"}, {0x0232, "sntrup653"}, {0x0233, "sntrup761"}, {0x0234, "sntrup857"}, {0x0238, "bikel1"},
    {0x023a, "kyber512"}, {0x023b, "bikel3"}, {0x023c, "kyber768"}, {0x023d, "kyber1024"}, {0x023e, "kyber90s512"},
    {0x023f, "kyber90s768"}, {0x0240, "kyber90s1024"}, {0x0241, "bikel1"}, {0x0242, "bikel3"}, {0x0243, "bikel5"},
    {0x0244, "hqc128"}, {0x0245, "hqc192"}, {0x0246, "hqc256"}, {0x0247, "mlkem512"}, {0x0248, "mlkem768"},
    {0x0249, "mlkem1024"}, {0x11e9, "SecP256r1MLKEM512"}, {0x11ea, "MLKEM512X25519"}, {0x11ef, "MLKEM1024X448"},
    {0x2f00, "p256_frodo640aes"}, {0x2f01, "p256_frodo640shake"}, {0x2f02, "p384_frodo976aes"},
    {0x2f03, "p384_frodo976shake"}, {0x2f04, "p521_frodo1344aes"}, {0x2f05, "p521_frodo1344shake"},
    {0x2f14, "p256_ntru_hps2048509"}, {0x2f15, "p384_ntru_hps2048677"}, {0x2f16, "p521_ntru_hps4096821"},
    {0x2f17, "p384_ntru_hrss701"}, {0x2f18, "p256_lightsaber"}, {0x2f19, "p384_saber"}, {0x2f1a, "p521_firesaber"},
    {0x2f1b, "p256_sidhp434"}, {0x2f1c, "p256_sidhp503"}, {0x2f1d, "p384_sidhp610"}, {0x2f1e, "p521_sidhp751"},
    {0x2f1f, "p256_sikep434"}, {0x2f20, "p256_sikep503"}, {0x2f21, "p384_sikep610"}, {0x2f22, "p521_sikep751"},
    {0x2f2c, "p256_hqc128"}, {0x2f2d, "p384_hqc192"}, {0x2f2e, "p521_hqc256"}, {0x2f2f, "p256_ntrulpr653"},
    {0x2f31, "p384_ntrulpr857"}, {0x2f32, "p256_sntrup653"}, {0x2f34, "p384_sntrup857"}, {0x2f38, "p256_bikel1"},
    {0x2f39, "x25519_kyber512"}, {0x2f3a, "p256_kyber512"}, {0x2f3b, "p384_bikel3"}, {0x2f3c, "p384_kyber768"},
    {0x2f3d, "p521_kyber1024"}, {0x2f3e, "p256_kyber90s512"}, {0x2f3f, "p384_kyber90s768"},
    {0x2f40, "p521_kyber90s1024"}, {0x2f41, "p256_bikel1"}, {0x2f42, "p384_bikel3"}, {0x2f43, "p521_bikel5"},
    {0x2f44, "p256_hqc128"}, {0x2f45, "p384_hqc192"}, {0x2f46, "p521_hqc256"}, {0x2f80, "x25519_frodo640aes"},
    {0x2f81, "x25519_frodo640shake"}, {0x2f82, "x448_frodo976aes"}, {0x2f83, "x448_frodo976shake"},
    {0x2f90, "x448_kyber768"}, {0x2fae, "x25519_bikel1"}, {0x2faf, "x448_bikel3"}, {0x2fb0, "x25519_hqc128"},
    {0x2fb1, "x448_hqc192"}, {0x4138, "CECPQ2"}, {0xfe00, "frodo640aes"}, {0xfe01, "p256_frodo640aes"},
    {0xfe02, "x25519_frodo640aes"}, {0xfe03, "frodo640shake"}, {0xfe04, "p256_frodo640shake"},
    {0xfe05, "x25519_frodo640shake"}, {0xfe06, "frodo976aes"}, {0xfe07, "p384_frodo976aes"},
    {0xfe08, "x448_frodo976aes"}, {0xfe09, "frodo976shake"}, {0xfe0a, "p384_frodo976shake"},
    {0xfe0b, "x448_frodo976shake"}, {0xfe0c, "frodo1344aes"}, {0xfe0d, "p521_frodo1344aes"}, {0xfe0e, "frodo1344shake"},
    {0xfe0f, "p521_frodo1344shake"}, {0xfe10, "bikel1"}, {0xfe11, "p256_bikel1"}, {0xfe12, "x25519_bikel1"},
    {0xfe13, "bikel3"}, {0xfe14, "p384_bikel3"}, {0xfe15, "x448_bikel3"}, {0xfe16, "bikel5"}, {0xfe17, "p521_bikel5"},
    {0xfe30, "X25519Kyber512Draft00"}, {0xfe31, "X25519Kyber768Draft00Old"}, {0xfe32, "P256Kyber768Draft00"},
});
// clang-format on

const NamedCodePoint* find_code_point(std::span<const NamedCodePoint> table, GroupId id) {
  const auto found = std::ranges::find(table, std::to_underlying(id), &NamedCodePoint::code);
  return found == table.end() ? nullptr : &*found;
}

std::optional<GroupId> parse_code_point(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x");
  if (hexadecimal) text.remove_prefix(2);
  std::uint16_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, hexadecimal ? 16 : 10);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return GroupId{value};
}

// RFC 8701, section 2.
bool is_grease(std::uint16_t code) { return (code & 0x0f0fU) == 0x0a0a && code >> 8U == (code & 0xffU); }

}  // namespace

std::span<const Group> get_all_groups() { return groups; }

const Group* find_group(GroupId id) {
  const auto* found = std::ranges::find(groups, id, &Group::id);
  return found == groups.end() ? find_synthetic_group(id) : found;
}

const Group* find_group(std::string_view name) {
  const std::string expected = normalize_name(name);
  if (expected.empty()) return nullptr;
  if (const auto id = parse_code_point(expected)) return find_group(*id);
  const auto* found = std::ranges::find_if(groups, [&](const Group& group) {
    return normalize_name(group.name) == expected || normalize_name(group.alias) == expected;
  });
  return found == groups.end() ? register_synthetic_group(name) : found;
}

std::string get_group_name(GroupId id) {
  if (const Group* group = find_group(id)) return std::string{group->name};
  if (const auto* entry = find_code_point(classical_code_points, id)) return std::string{entry->name};
  if (const auto* entry = find_code_point(post_quantum_code_points, id)) return std::string{entry->name};
  return is_grease(std::to_underlying(id)) ? "GREASE" : std::format("0x{:04x}", std::to_underlying(id));
}

bool is_post_quantum_group(GroupId id) {
  const Group* group = find_group(id);
  return group != nullptr ? group->is_post_quantum() : find_code_point(post_quantum_code_points, id) != nullptr;
}

}  // namespace pqshake
