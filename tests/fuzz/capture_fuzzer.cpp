// A whole file: pcap, pcapng, link layers, IP, TCP, reassembly, and all that `inspect` prints.

#include <cstdio>

#include "base/error.h"
#include "fuzz/checks.h"
#include "workflow/inspect.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pqshake;
  if (size == 0) return 0;
  try {
    capture::KeyLog keys;
    capture::CaptureFile capture{capture::File{::fmemopen(const_cast<std::uint8_t*>(data), size, "rb")}, "input", keys};
    workflow::dissect_capture(capture, keys, /*is_live=*/false, fuzz::check_connection);
  } catch (const InputError&) {
    return 0;  // Refusing a file is a right answer.
  }
  return 0;
}
