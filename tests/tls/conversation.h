#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "base/error.h"
#include "tls/pairing.h"

namespace pqshake::tls {

/// One side of a conversation, with all that it wrote and when it reached each milestone.
struct Party final : Observer {
  explicit Party(Session own) : session{std::move(own)} {}

  void on_write(ByteView bytes) override {
    stream.insert(stream.end(), bytes.begin(), bytes.end());
    writes.push_back(bytes.size());
  }
  void on_milestone(Milestone milestone) override { EXPECT_TRUE(milestones.emplace(milestone, crossings).second); }

  void step(ByteView input) {
    progress = session.process_input(input, *this);
    while (progress == Progress::has_more_to_write) progress = session.process_input({}, *this);
  }

  [[nodiscard]] std::vector<MessageKind> kinds() const {
    std::vector<MessageKind> all(session.get_sent_messages().size());
    std::ranges::transform(session.get_sent_messages(), all.begin(), &TracedMessage::kind);
    return all;
  }

  /// Of each such message, with its records' overhead.
  [[nodiscard]] std::vector<std::size_t> sizes(MessageKind kind) const {
    std::vector<std::size_t> all;
    std::uint32_t start = 0;
    for (const TracedMessage& message : session.get_sent_messages()) {
      if (message.kind == kind) all.push_back(message.end - start);
      start = message.end;
    }
    return all;
  }

  Session session;
  Progress progress = Progress::needs_input;
  ByteBuffer stream;
  std::size_t delivered = 0;
  std::vector<std::size_t> writes;
  int crossings = 0;  // One-way trips before the current step.
  std::map<Milestone, int> milestones;
};

/// A whole exchange, delivered in pieces of at most `piece` bytes.
struct Conversation {
  Conversation(Session first, Session second, std::size_t piece = std::numeric_limits<std::size_t>::max())
      : client{std::move(first)}, server{std::move(second)} {
    client.step({});
    for (Party *from = &client, *to = &server; from->delivered < from->stream.size(); std::swap(from, to)) {
      to->crossings = from->crossings + 1;
      while (from->delivered < from->stream.size()) {
        const std::size_t size = std::min(piece, from->stream.size() - from->delivered);
        to->step(ByteView{from->stream}.subspan(std::exchange(from->delivered, from->delivered + size), size));
      }
    }
  }
  explicit Conversation(const Pairing& pairing)
      : Conversation{pairing.create_client_session(), pairing.create_server_session()} {}
  explicit Conversation(const HandshakeSpec& spec) : Conversation{Pairing{spec}} {}

  [[nodiscard]] bool completed() const {
    return client.progress == Progress::done && server.progress == Progress::done;
  }

  Party client;
  Party server;
};

/// The message with which `spec` is refused.
inline std::string refusal(const HandshakeSpec& spec) {
  try {
    const Pairing pairing{spec};
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace pqshake::tls
