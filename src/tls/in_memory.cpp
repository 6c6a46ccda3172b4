#include "tls/in_memory.h"

#include <format>

#include "base/clock.h"
#include "base/error.h"

namespace pqshake::tls {
namespace {

class TurnTimer final : public Observer {
 public:
  explicit TurnTimer(Recorder& recorder) : recorder_{recorder} {}

  void on_write(ByteView bytes) override {
    turn_.outputs.push_back(get_elapsed());
    recorder_.on_write(bytes);
  }
  void on_milestone(Milestone /*milestone*/) override { turn_.outputs.push_back(get_elapsed()); }

  TimedTurn finish_turn() {
    turn_.total = get_elapsed();
    return std::move(turn_);
  }

 private:
  [[nodiscard]] Duration get_elapsed() const { return get_thread_cpu_time() - start_; }

  Recorder& recorder_;
  TimedTurn turn_;
  Duration start_ = get_thread_cpu_time();
};

}  // namespace

Duration sum_costs(const PerSide<TimedTurns>& turns) {
  Duration total{};
  for (const TimedTurns& side : turns.values) {
    for (const TimedTurn& turn : side) total += turn.total;
  }
  return total;
}

PerSide<TimedTurns> run_handshake_in_memory(Session& client, Session& server) {
  // Kept between calls, so that growing them is not charged to a turn.
  thread_local PerSide<Recorder> written;
  written[Side::server].bytes.clear();

  PerSide<TimedTurns> turns;
  PerSide<Progress> progress;
  Side side = Side::client;
  do {
    const Side peer = get_peer(side);
    Session& session = side == Side::client ? client : server;
    written[side].bytes.clear();

    TurnTimer timer{written[side]};
    progress[side] = session.process_input(written[peer].bytes, timer);
    while (progress[side] == Progress::has_more_to_write) progress[side] = session.process_input({}, timer);
    turns[side].push_back(timer.finish_turn());

    if (progress[side] == Progress::failed) {
      throw HandshakeError{std::format("the {} gave up: {}", get_name(side), session.get_failure()),
                           session.get_failure_kind()};
    }
    side = peer;
  } while (!written[get_peer(side)].bytes.empty());

  if (progress[Side::client] != Progress::done || progress[Side::server] != Progress::done) {
    throw Error{"client and server wait for each other"};
  }
  return turns;
}

}  // namespace pqshake::tls
