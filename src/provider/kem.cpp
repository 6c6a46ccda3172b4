#include <openssl/crypto.h>

#include <format>
#include <new>

#include "base/error.h"
#include "provider/operations.h"

namespace pqshake::provider {
namespace {

struct Operation {
  const Core* core;
  KeyHandle handle;
};

void* new_operation(void* provider) { return new (std::nothrow) Operation{&static_cast<Provider*>(provider)->core()}; }

void* copy_operation(void* data) { return new (std::nothrow) Operation{*static_cast<Operation*>(data)}; }

void free_operation(void* data) { delete static_cast<Operation*>(data); }

int begin(void* data, void* key, const OSSL_PARAM* /*params*/) {
  auto& operation = *static_cast<Operation*>(data);
  return operation.core->guard([&] {
    if (!key || !static_cast<KeyHandle*>(key)->key) throw Error{"the key is empty"};
    operation.handle = *static_cast<KeyHandle*>(key);
    return 1;
  });
}

/// The caller's buffer, cut to `needed`. `size` comes in as its room, and goes out as `needed`.
ByteSpan output(unsigned char* buffer, std::size_t* size, std::size_t needed) {
  if (!buffer || !size || *size < needed) throw Error{std::format("an output needs room for {} bytes", needed)};
  *size = needed;
  return {buffer, needed};
}

/// A hybrid may fail after its first part has written half of the secret.
template <class Work>
void wiping_on_failure(ByteSpan secret, const Work& work) {
  try {
    work(secret);
  } catch (...) {
    OPENSSL_cleanse(secret.data(), secret.size());
    throw;
  }
}

int encapsulate(void* data, unsigned char* share, std::size_t* share_size, unsigned char* secret,
                std::size_t* secret_size) {
  const auto& operation = *static_cast<Operation*>(data);
  const Group& group = operation.handle.algorithm->group();
  if (!share) {
    if (share_size) *share_size = group.get_server_share_bytes();
    if (secret_size) *secret_size = group.get_secret_bytes();
    return 1;
  }
  return operation.core->guard([&] {
    wiping_on_failure(output(secret, secret_size, group.get_secret_bytes()), [&](ByteSpan out) {
      operation.handle.key->encapsulate(output(share, share_size, group.get_server_share_bytes()), out);
    });
    return 1;
  });
}

int decapsulate(void* data, unsigned char* secret, std::size_t* secret_size, const unsigned char* share,
                std::size_t share_size) {
  const auto& operation = *static_cast<Operation*>(data);
  const Group& group = operation.handle.algorithm->group();
  if (!secret) {
    if (secret_size) *secret_size = group.get_secret_bytes();
    return 1;
  }
  return operation.core->guard([&] {
    wiping_on_failure(output(secret, secret_size, group.get_secret_bytes()),
                      [&](ByteSpan out) { operation.handle.key->decapsulate({share, share_size}, out); });
    return 1;
  });
}

}  // namespace

const OSSL_DISPATCH* kem_functions() {
  static const OSSL_DISPATCH functions[]{
      dispatch(OSSL_FUNC_KEM_NEWCTX, new_operation),    dispatch(OSSL_FUNC_KEM_DUPCTX, copy_operation),
      dispatch(OSSL_FUNC_KEM_FREECTX, free_operation),  dispatch(OSSL_FUNC_KEM_ENCAPSULATE_INIT, begin),
      dispatch(OSSL_FUNC_KEM_ENCAPSULATE, encapsulate), dispatch(OSSL_FUNC_KEM_DECAPSULATE_INIT, begin),
      dispatch(OSSL_FUNC_KEM_DECAPSULATE, decapsulate), OSSL_DISPATCH_END,
  };
  return functions;
}

}  // namespace pqshake::provider
