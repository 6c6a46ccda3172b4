#pragma once

#include <openssl/core.h>
#include <openssl/types.h>

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/groups.h"
#include "hqc/kernel.h"
#include "provider/combiner.h"
#include "provider/core.h"

namespace pqshake::provider {

/// One group, as a loaded provider offers it.
class Algorithm {
 public:
  Algorithm(const Group& group, const Core& core, OSSL_LIB_CTX* library, const hqc::Kernel& kernel)
      : group_{group}, name_{group.name}, core_{core}, library_{library}, kernel_{kernel} {}

  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] const char* name() const { return name_.c_str(); }
  [[nodiscard]] const Core& core() const { return core_; }

  /// Made on first use, since the default provider may be loaded after this one. Later calls take no lock.
  [[nodiscard]] const Combiner& combiner();

 private:
  const Group& group_;
  std::string name_;
  const Core& core_;
  OSSL_LIB_CTX* library_;
  const hqc::Kernel& kernel_;
  std::mutex making_;
  std::unique_ptr<Combiner> combiner_;
  std::atomic<bool> made_ = false;
};

/// The module, as loaded into one library context.
class Provider {
 public:
  Provider(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core_functions);

  [[nodiscard]] const Core& core() const { return core_; }
  [[nodiscard]] Algorithm& algorithm(std::size_t index) { return algorithms_[index]; }

  [[nodiscard]] const OSSL_ALGORITHM* query(int operation) const;
  [[nodiscard]] bool describe(OSSL_PARAM* params) const;
  [[nodiscard]] bool announce_tls_groups(OSSL_CALLBACK* callback, void* argument) const;

 private:
  Core core_;
  std::unique_ptr<OSSL_LIB_CTX, void (*)(OSSL_LIB_CTX*)> library_;  // A child: it sees the providers beside this one.
  std::string version_;
  std::string revision_;
  std::string kernel_name_;
  std::string build_info_;
  std::deque<Algorithm> algorithms_;
  std::vector<OSSL_ALGORITHM> key_managers_;
  std::vector<OSSL_ALGORITHM> kems_;
};

}  // namespace pqshake::provider
