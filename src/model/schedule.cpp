#include "model/schedule.h"

#include <algorithm>
#include <map>

#include "base/random.h"

namespace pqshake {

namespace {

// A replay's CPU times are recorded first, so drift cannot bias it. Its lossless cells therefore run late, while the
// last samples of the lossy ones wait for their timers.
std::uint32_t get_batch_delay(const Cell& cell) {
  return cell.crypto == CryptoMode::replay && !is_lossy(cell) ? cell.batches / 2 : 0;
}

}  // namespace

Schedule::Schedule(std::span<const Cell> cells, const std::vector<Block>& blocks) {
  std::map<HandshakeSpec, std::uint32_t> first_cell_by_handshake;
  std::vector<std::uint32_t> handshake_ids;
  for (const Cell& cell : cells)
    handshake_ids.push_back(first_cell_by_handshake.try_emplace(cell.handshake, handshake_ids.size()).first->second);

  const auto compute_sort_key = [&](std::uint32_t batch, std::uint32_t cell) {
    return RandomKey{cells[cell].seed}.derive_key("order").derive_key(batch).derive_key(cell).get_bits();
  };
  std::map<std::uint32_t, std::map<std::uint64_t, HandshakeQueue>> by_batch;
  for (const Block& block : blocks) {
    if (block.count > 0)
      by_batch[block.batch + get_batch_delay(cells[block.cell])]
              [compute_sort_key(block.batch, handshake_ids[block.cell])]
                  .push_back(block);
  }
  for (auto& [number, by_sort_key] : by_batch) {
    Batch& batch = batches_.emplace_back();
    for (auto& [position, queue] : by_sort_key) {
      std::ranges::stable_sort(queue, {},
                               [&](const Block& block) { return compute_sort_key(block.batch, block.cell); });
      batch.push_back(std::move(queue));
    }
  }
}

std::optional<Assignment> Schedule::take_assignment() {
  if (batches_.empty()) return std::nullopt;
  Batch& batch = batches_.front();
  HandshakeQueue& queue = batch.front();
  const Block block = queue.front();
  queue.pop_front();
  if (block.count > 1) queue.push_back({block.cell, block.batch, block.first + 1, block.count - 1});
  if (queue.empty() || ++burst_start_count_ == burst_length) {
    burst_start_count_ = 0;
    if (!queue.empty()) batch.push_back(std::move(queue));
    batch.pop_front();
  }
  if (batch.empty()) batches_.pop_front();
  return Assignment{block.cell, block.batch, block.first};
}

}  // namespace pqshake
