#include "base/version.h"

namespace pqshake {

std::string_view get_version() { return PQSHAKE_VERSION; }

}  // namespace pqshake
