#pragma once

#include <openssl/core.h>
#include <openssl/core_dispatch.h>

#include <exception>
#include <source_location>

namespace pqshake::provider {

template <class Function>
OSSL_DISPATCH dispatch(int id, Function* function) {
  return {id, reinterpret_cast<void (*)()>(function)};
}

/// The way back into the OpenSSL that loaded the module, for its error queue.
class Core {
 public:
  static constexpr unsigned failure_reason = 1;

  Core(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* functions);

  /// Runs `work` for a caller in C: an exception becomes an entry in the error queue, and a result of zero or null.
  template <class Work>
  auto guard(const Work& work, std::source_location where = std::source_location::current()) const noexcept
      -> decltype(work()) {
    try {
      return work();
    } catch (const std::exception& error) {
      raise(where, "%s", error.what());
      return {};
    }
  }

 private:
  void raise(std::source_location where, const char* format, ...) const;

  const OSSL_CORE_HANDLE* handle_;
  OSSL_FUNC_core_new_error_fn* new_error_ = nullptr;
  OSSL_FUNC_core_set_error_debug_fn* set_error_debug_ = nullptr;
  OSSL_FUNC_core_vset_error_fn* vset_error_ = nullptr;
};

}  // namespace pqshake::provider
