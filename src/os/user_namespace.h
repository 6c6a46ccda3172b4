#pragma once

namespace pqshake::os {

/// Lets this process make network namespaces, by entering a user namespace unless it has the capabilities.
/// The process must have a single thread at the first call.
void acquire_network_capabilities();

/// How the IDs of the user namespace that `acquire_network_capabilities` entered relate to the host's.
enum class IdMapping : unsigned char {
  complete,  // Every ID is mapped, or no namespace was entered.
  own_ids,   // Only the process's own. Capabilities such as CAP_DAC_OVERRIDE do not apply to other users' files.
  none,      // Root without CAP_SETFCAP may not map itself.
};

[[nodiscard]] IdMapping get_id_mapping();

}  // namespace pqshake::os
