#pragma once

#include <cstddef>
#include <vector>

#include "base/bytes.h"
#include "base/range.h"

namespace pqshake::capture {

/// The CRYPTO data of one direction and encryption level of QUIC, which may come in any order and more than once.
/// Its memory grows with the bytes that were added, whatever their offsets.
class CryptoStream {
 public:
  /// Returns how many of the bytes are new.
  std::size_t add_data(std::size_t offset, ByteView data);

  /// The bytes from `offset` up to the next gap.
  [[nodiscard]] ByteBuffer assemble_run(std::size_t offset) const;

  [[nodiscard]] const RangeSet& get_ranges() const { return ranges_; }
  [[nodiscard]] std::size_t get_stored_bytes() const { return store_.size() + pieces_.size() * 2 * sizeof(Range); }

 private:
  RangeSet ranges_;
  std::vector<Range> pieces_;  // Where each part of `store_` belongs.
  ByteBuffer store_;           // In the order of arrival.
};

}  // namespace pqshake::capture
