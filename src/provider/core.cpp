#include "provider/core.h"

#include <cstdarg>

namespace pqshake::provider {

Core::Core(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* functions) : handle_{handle} {
  for (const OSSL_DISPATCH* entry = functions; entry->function_id != 0; ++entry) {
    if (entry->function_id == OSSL_FUNC_CORE_NEW_ERROR) new_error_ = OSSL_FUNC_core_new_error(entry);
    if (entry->function_id == OSSL_FUNC_CORE_SET_ERROR_DEBUG) set_error_debug_ = OSSL_FUNC_core_set_error_debug(entry);
    if (entry->function_id == OSSL_FUNC_CORE_VSET_ERROR) vset_error_ = OSSL_FUNC_core_vset_error(entry);
  }
}

void Core::raise(std::source_location where, const char* format, ...) const {
  new_error_(handle_);
  set_error_debug_(handle_, where.file_name(), static_cast<int>(where.line()), "");
  va_list arguments;
  va_start(arguments, format);
  vset_error_(handle_, failure_reason, format, arguments);
  va_end(arguments);
}

}  // namespace pqshake::provider
