#include "capture/crypto_stream.h"

#include <algorithm>

namespace pqshake::capture {

std::size_t CryptoStream::add_data(std::size_t offset, ByteView data) {
  const Range range{offset, offset + data.size()};
  const std::size_t new_bytes = ranges_.add_range(range);
  if (new_bytes == 0) return 0;
  pieces_.push_back(range);
  store_.insert(store_.end(), data.begin(), data.end());
  return new_bytes;
}

ByteBuffer CryptoStream::assemble_run(std::size_t offset) const {
  const Range run = ranges_.get_run_from(offset);
  ByteBuffer bytes(run.get_size());
  ByteView stored = store_;
  for (const Range piece : pieces_) {
    if (const std::size_t overlap = piece.count_overlap(run)) {
      const std::size_t begin = std::max(piece.begin, run.begin);
      std::ranges::copy(stored.subspan(begin - piece.begin, overlap),
                        ByteSpan{bytes}.subspan(begin - run.begin).begin());
    }
    stored = stored.subspan(piece.get_size());
  }
  return bytes;
}

}  // namespace pqshake::capture
