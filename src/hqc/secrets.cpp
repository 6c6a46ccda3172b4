#include "hqc/secrets.h"

namespace pqshake::hqc {

void declassify(const void* /*bytes*/, std::size_t /*count*/) {}

}  // namespace pqshake::hqc
