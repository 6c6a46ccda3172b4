// Decompression, pcap, pcapng and embedded key logs, without the TCP and TLS layers that capture_fuzzer includes.

#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "capture/capture_file.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pqshake;
  constexpr std::uint64_t max_frame_count = 10'000;  // A small compressed input can contain millions.
  if (size == 0) return 0;
  try {
    capture::KeyLog keys;
    capture::CaptureFile capture{capture::File{::fmemopen(const_cast<std::uint8_t*>(data), size, "rb")}, "input", keys};
    while (const auto frame = capture.read_frame()) {
      if (frame->time < Duration::zero() || frame->number != capture.get_frame_count()) std::abort();
      if (frame->number == max_frame_count) break;
    }
    capture.require_known_link();
  } catch (const InputError&) {
    return 0;  // Rejecting the input is a valid result.
  }
  return 0;
}
