#include "hqc/kem.h"

#include <algorithm>
#include <cstring>
#include <format>

#include "base/error.h"
#include "hqc/kernels/vector.h"
#include "hqc/sampling.h"
#include "hqc/secrets.h"

namespace pqshake::hqc {
namespace {

using Block = Vector<std::uint64_t, 16>;

std::size_t index_of_set(std::string_view name) {
  const auto* found = std::ranges::find(parameter_sets, name, &Parameters::name);
  if (found == parameter_sets.end()) throw Error{std::format("HQC has no parameter set {}", name)};
  return found - parameter_sets.begin();
}

/// All ones if two strings of equal length, at least one block, differ. CRYPTO_memcmp goes a byte at a time.
std::uint8_t mask_if_different(ByteView a, ByteView b) {
  const auto difference_at = [&](std::size_t at) { return load<Block>(&a[at]) ^ load<Block>(&b[at]); };
  const std::size_t last = a.size() - sizeof(Block);
  Block difference = difference_at(last);
  for (std::size_t at = 0; at < last; at += sizeof(Block)) difference |= difference_at(at);
  const std::uint64_t any = opaque(difference[0] | difference[1]);
  return static_cast<std::uint8_t>(opaque(0 - ((any | (0 - any)) >> 63U)));
}

}  // namespace

PrivateKey::~PrivateKey() { explicit_bzero(this, sizeof *this); }

Kem::Kem(std::string_view name, const Kernel& kernel, const Sha3& sha3) : Kem{index_of_set(name), kernel, sha3} {}

Kem::Kem(std::size_t set_index, const Kernel& kernel, const Sha3& sha3)
    : set_{parameter_sets[set_index]}, routines_{kernel.routines[set_index]}, sha3_{sha3} {}

std::unique_ptr<KeyPair> Kem::generate(ByteView seed, ByteSpan encoded_key) const {
  require_length(seed, seed_bytes, "seed");
  require_length(encoded_key, set_.public_key_bytes(), "public key");
  auto keys = std::make_unique<KeyPair>();
  run_and_wipe_stack(stack_depth(), [&] { derive_keys(*keys, seed, encoded_key); });
  return keys;
}

std::unique_ptr<PublicKey> Kem::parse(ByteView encoded_key) const {
  require_length(encoded_key, set_.public_key_bytes(), "public key");
  auto key = std::make_unique_for_overwrite<PublicKey>();
  expand(key->h, encoded_key.first(seed_bytes));
  unpack(key->s, encoded_key.subspan(seed_bytes));
  key->hash = sha3_.hash256({encoded_key, domain::h});
  return key;
}

void Kem::encapsulate(const PublicKey& key, ByteView message, ByteView salt, ByteSpan ciphertext,
                      ByteSpan secret) const {
  require_length(message, set_.message_bytes, "message");
  require_length(salt, salt_bytes, "salt");
  require_length(ciphertext, set_.ciphertext_bytes(), "ciphertext");
  require_length(secret, secret_bytes, "shared secret");
  run_and_wipe_stack(stack_depth(), [&] { std::ranges::copy(encrypt(key, message, salt, ciphertext), secret.data()); });
}

void Kem::decapsulate(const KeyPair& keys, ByteView ciphertext, ByteSpan secret) const {
  require_length(ciphertext, set_.ciphertext_bytes(), "ciphertext");
  require_length(secret, secret_bytes, "shared secret");
  run_and_wipe_stack(stack_depth() + sizeof(Polynomial) * 2, [&] { recover_secret(keys, ciphertext, secret); });
}

void Kem::expand(Polynomial& h, ByteView seed) const {
  sha3_.stream(seed).take({h.bytes(), set_.ring_bytes()});
  h.trim(set_.ring_bits);
}

void Kem::unpack(Polynomial& polynomial, ByteView packed) const {
  std::memcpy(polynomial.bytes(), packed.data(), packed.size());
  polynomial.trim(set_.ring_bits);
}

void Kem::derive_keys(KeyPair& keys, ByteView seed, ByteSpan encoded_key) const {
  auto& [h, s, hash] = keys.public_key;
  auto& [y, rejection_secret] = keys.private_key;

  std::array<std::uint8_t, seed_bytes> inner_seed;
  Sponge outer = sha3_.stream(seed);
  outer.take(inner_seed);
  outer.take(ByteSpan{rejection_secret}.first(set_.message_bytes));
  const auto seeds = sha3_.hash512({inner_seed, domain::i});
  const ByteView public_seed = ByteView{seeds}.last(seed_bytes);

  // s = x + h y
  Sponge stream = sha3_.stream(ByteView{seeds}.first(seed_bytes));
  routines_.add_support(y, sample_key_support(stream, set_, routines_), set_.key_weight);
  expand(h, public_seed);
  routines_.multiply(s, h, y);
  routines_.add_support(s, sample_key_support(stream, set_, routines_), set_.key_weight);

  std::copy_n(s.bytes(), set_.ring_bytes(), std::ranges::copy(public_seed, encoded_key.data()).out);
  hash = sha3_.hash256({encoded_key, domain::h});
}

// This and `decrypt` stay out of line, so that their polynomials take turns on the stack.
[[gnu::noinline]] Kem::Secret Kem::encrypt(const PublicKey& key, ByteView message, ByteView salt,
                                           ByteSpan ciphertext) const {
  const auto secret_and_seed = sha3_.hash512({key.hash, message, salt, domain::g});
  Sponge stream = sha3_.stream(ByteView{secret_and_seed}.last(seed_bytes));
  const auto [r2_support, e, r1] = sample_noise(stream, set_, routines_);
  Polynomial r2;
  std::memset(r2.bytes(), 0, round_up(set_.ring_bytes(), Polynomial::tile_bytes));
  routines_.add_support(r2, r2_support, set_.encrypt_weight);

  // u = r1 + h r2
  Polynomial sum;
  routines_.multiply(sum, key.h, r2);
  routines_.add_support(sum, r1, set_.encrypt_weight);
  std::uint8_t* next = std::copy_n(sum.bytes(), set_.ring_bytes(), ciphertext.data());

  // v = Encode(m) + s r2 + e, truncated
  routines_.multiply(sum, key.s, r2);
  routines_.add_support(sum, e, set_.encrypt_weight);
  routines_.add_codeword(sum, message.data());
  std::ranges::copy(salt, std::copy_n(sum.bytes(), set_.codeword_bytes(), next));

  return load<Secret>(secret_and_seed.data());
}

[[gnu::noinline]] Kem::Message Kem::decrypt(const PrivateKey& key, ByteView ciphertext) const {
  // m = Decode(v + u y)
  Polynomial u;
  unpack(u, ciphertext.first(set_.ring_bytes()));
  Polynomial noisy;
  routines_.multiply(noisy, u, key.y);
  const ByteView v = ciphertext.subspan(set_.ring_bytes(), set_.codeword_bytes());
  for (std::size_t at = 0; at < v.size(); at += sizeof(Block)) add_to(noisy.bytes() + at, load<Block>(&v[at]));

  std::array<std::uint8_t, largest_set.symbols> symbols;
  routines_.decode_reed_muller(symbols.data(), noisy);
  Message message{};
  routines_.decode_reed_solomon(message.data(), symbols.data());
  return message;
}

void Kem::recover_secret(const KeyPair& keys, ByteView ciphertext, ByteSpan secret) const {
  const Message message = decrypt(keys.private_key, ciphertext);

  std::array<std::uint8_t, largest_set.ciphertext_bytes()> buffer;
  const ByteSpan expected = ByteSpan{buffer}.first(ciphertext.size());
  const Secret accepted =
      encrypt(keys.public_key, ByteView{message}.first(set_.message_bytes), ciphertext.last(salt_bytes), expected);
  const ByteView rejection_secret = ByteView{keys.private_key.rejection_secret}.first(set_.message_bytes);
  const Secret rejected = sha3_.hash256({keys.public_key.hash, rejection_secret, ciphertext, domain::j});

  const std::uint8_t reject = mask_if_different(ciphertext, expected);
  for (std::size_t i = 0; i < secret.size(); ++i) secret[i] = accepted[i] ^ (reject & (accepted[i] ^ rejected[i]));
}

void Kem::require_length(ByteView bytes, std::size_t expected, std::string_view what) const {
  if (bytes.size() == expected) return;
  throw Error{std::format("an {} {} has {} bytes, not {}", set_.name, what, expected, bytes.size())};
}

/// A bound on an encryption's use of the stack, most of it the product's. A test holds every kernel to it.
std::size_t Kem::stack_depth() const { return 2 * sizeof(Polynomial) + 16 * set_.ring_bytes() + 8192; }

}  // namespace pqshake::hqc
