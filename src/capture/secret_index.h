#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>

#include "capture/key_log.h"

namespace pqshake::capture {

/// Finds the key log's entry for a connection, also where Encrypted Client Hello hides the random that names it.
class SecretIndex {
 public:
  /// Trial decryptions for one capture, about a second's work.
  static constexpr std::size_t max_trial_count = 200'000;

  /// Whether an entry decrypts a packet of the connection.
  using Trial = std::function<bool(const Secrets&)>;

  /// `keys` may grow later.
  explicit SecretIndex(const KeyLog& keys) : keys_{&keys} {}

  [[nodiscard]] const Secrets* find_by_random(const HelloRandom& random);

  /// The entry that passes `trial`, among those that no other connection has used.
  [[nodiscard]] const Secrets* find_by_trial(const HelloRandom& outer_random, const Trial& trial);

  [[nodiscard]] bool has_entries() const { return !keys_->get_entries().empty(); }

 private:
  const KeyLog* keys_;
  std::set<const Secrets*> used_;
  std::map<HelloRandom, const Secrets*> trial_results_;  // By outer random.
  std::size_t trial_count_ = 0;
};

}  // namespace pqshake::capture
