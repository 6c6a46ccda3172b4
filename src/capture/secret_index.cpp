#include "capture/secret_index.h"

namespace pqshake::capture {

const Secrets* SecretIndex::find_by_random(const HelloRandom& random) {
  const Secrets* secrets = keys_->find_secrets(random);
  // With ECH, the entry of the outer random holds only ECH's own secret.
  if (secrets == nullptr || (secrets->client_early.empty() && secrets->client_handshake.empty() &&
                             secrets->server_handshake.empty() && secrets->server_application.empty())) {
    return nullptr;
  }
  used_.insert(secrets);
  return secrets;
}

const Secrets* SecretIndex::find_by_trial(const HelloRandom& outer_random, const Trial& trial) {
  if (const auto known = trial_results_.find(outer_random); known != trial_results_.end()) return known->second;
  if (keys_->get_entries().size() == used_.size() || trial_count_ >= max_trial_count) return nullptr;
  const Secrets*& result = trial_results_[outer_random];
  for (const auto& [random, secrets] : keys_->get_entries()) {
    if (++trial_count_ > max_trial_count) break;
    if (used_.contains(&secrets)) continue;
    if (trial(secrets)) {
      used_.insert(result = &secrets);
      break;
    }
  }
  return result;
}

}  // namespace pqshake::capture
